package document

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Resolved follows an alias.
func Resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Pairs goes through a table in the file's order, and then through what << merges into it.
// Any other node has no pairs.
func Pairs(table *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		seen := map[string]bool{}
		for tables := []*yaml.Node{Resolved(table)}; len(tables) > 0; tables = tables[1:] {
			if tables[0].Kind != yaml.MappingNode {
				continue
			}
			for pair := range slices.Chunk(tables[0].Content, 2) {
				key, value := pair[0], Resolved(pair[1])
				if key.Tag == "!!merge" {
					tables = append(append(tables, value), Items(value)...)
					continue
				}
				if !seen[key.Value] && !yield(key.Value, value) {
					return
				}
				seen[key.Value] = true
			}
		}
	}
}

// Find follows keys down from a table. What is not there is a zero node.
func Find(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return Resolved(node)
	}
	for key, value := range Pairs(node) {
		if key == keys[0] {
			return Find(value, keys[1:]...)
		}
	}
	return &yaml.Node{}
}

// Items are those of a list. One plain value stands for a list of itself.
func Items(node *yaml.Node) (items []*yaml.Node) {
	node = Resolved(node)
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return []*yaml.Node{node}
	}
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, Resolved(item))
		}
	}
	return items
}

// Texts are the plain values among the Items.
func Texts(node *yaml.Node) (texts []string) {
	for _, item := range Items(node) {
		if item.Kind == yaml.ScalarNode {
			texts = append(texts, item.Value)
		}
	}
	return texts
}

// Words is a list of strings, which may be nested, or be one string.
type Words []string

// UnmarshalYAML refuses a table.
func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.ScalarNode:
		*w = Words{node.Value}
		return nil
	case yaml.SequenceNode:
		var lists []Words
		err := node.Decode(&lists)
		*w = slices.Concat(lists...)
		return err
	default:
		return FlawAt(node, "expected a string or a list of them")
	}
}
