package document

import "go.yaml.in/yaml/v3"

// MaxBytes is the limit of a file.
const MaxBytes = 1 << 20

// The limits of a file's shape, with its aliases filled in. Decoding a table takes time by the square of its keys.
const (
	maxDepth  = 64
	maxKeys   = 2000
	maxValues = 200_000
)

// checkShape also ends at an alias that loops or explodes.
func checkShape(node *yaml.Node, depth int, values *int) error {
	*values++
	switch {
	case depth > maxDepth:
		return FlawAt(node, "this is nested deeper than the limit of 64 levels")
	case *values > maxValues:
		return FlawAt(node, "the file is past the limit of 200,000 values")
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		return FlawAt(node, "this table is past the limit of 2,000 keys")
	}
	for _, child := range node.Content {
		if err := checkShape(Resolved(child), depth+1, values); err != nil {
			return err
		}
	}
	return nil
}
