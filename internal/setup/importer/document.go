package importer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// maxBytes is the limit of a file to import.
const maxBytes = 1 << 20

// A Flaw is why a file cannot be read, and where.
type Flaw struct {
	Line, Column int
	Problem      string
}

func (f *Flaw) Error() string {
	if f.Column > 0 {
		return fmt.Sprintf("%d:%d: %s", f.Line, f.Column, f.Problem)
	}
	return fmt.Sprintf("%d: %s", f.Line, f.Problem)
}

func flawAt(node *yaml.Node, problem string) *Flaw { return &Flaw{node.Line, node.Column, problem} }

// flawOf takes the position out of a parser's message, which is the only place that has it.
func flawOf(err error) *Flaw {
	if flaw, ok := errors.AsType[*Flaw](err); ok {
		return flaw
	}
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "hujson: ")
	if mistyped, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = mistyped.Errors[0]
	}
	flaw := &Flaw{Line: 1, Problem: message}
	if fields, _ := fmt.Sscanf(message, "line %d, column %d", &flaw.Line, &flaw.Column); fields > 0 {
		_, flaw.Problem, _ = strings.Cut(message, ": ")
	}
	if found, isMistyped := strings.CutPrefix(flaw.Problem, "cannot unmarshal !!"); isMistyped {
		kind, _, _ := strings.Cut(found, " ")
		flaw.Problem = cmp.Or(map[string]string{"seq": "a list", "map": "a table"}[kind], "a plain value") + " does not belong here"
	}
	return flaw
}

func isData(name string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".yml", ".yaml", ".lintstagedrc"}, path.Ext(name))
}

func (im *Import) readWith(read func(*Import, *yaml.Node) error) *Flaw {
	content, _ := im.tree.Files(im.Path)
	if len(content) > maxBytes {
		return &Flaw{Line: 1, Problem: "the file is past the limit of 1 MiB"}
	}
	root, err := parse(im.Path, plainText(content))
	if err == nil && root.Kind != yaml.MappingNode {
		err = flawAt(root, "expected a table of settings")
	}
	if err == nil {
		err = read(im, root)
	}
	if err != nil {
		return flawOf(err)
	}
	return nil
}

// plainText is a file as UTF-8 with plain line ends, whatever editor saved it.
func plainText(content []byte) []byte {
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if bytes.HasPrefix(content, []byte(mark)) {
			units := make([]uint16, len(content)/2)
			_, _ = binary.Decode(content, order, units)
			content = []byte(string(utf16.Decode(units)))
		}
	}
	// Another encoding is met with in comments, where it changes nothing.
	source := strings.ToValidUTF8(strings.TrimPrefix(string(content), "\ufeff"), "\ufffd")
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source))
}

// parse reads JSON and YAML into one kind of tree, which keeps order and positions.
func parse(name string, source []byte) (*yaml.Node, error) {
	if strings.HasPrefix(path.Ext(name), ".json") || path.Ext(name) == ".lintstagedrc" && bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) {
		// A comment on the last line must end before the file does.
		value, err := hujson.Parse(append(source, '\n'))
		if err != nil {
			return nil, err
		}
		return (&jsonReader{source: source, line: 1}).node(value), nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	// Decoding it whole refuses doubled keys, and aliases that loop or explode.
	return document.Content[0], document.Decode(new(any))
}

// A jsonReader counts lines as it goes, since values come in order.
type jsonReader struct {
	source                  []byte
	offset, line, lineStart int
}

func (r *jsonReader) node(value hujson.Value) *yaml.Node {
	for ; r.offset < value.StartOffset; r.offset++ {
		if r.source[r.offset] == '\n' {
			r.line, r.lineStart = r.line+1, r.offset+1
		}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.offset - r.lineStart + 1}
	switch v := value.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range v.Members {
			node.Content = append(node.Content, r.node(member.Name), r.node(member.Value))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range v.Elements {
			node.Content = append(node.Content, r.node(element))
		}
	case hujson.Literal:
		if node.Value = v.String(); v.Kind() == '"' {
			node.Tag = "!!str"
		}
	}
	return node
}

// entries goes through a table in the file's order.
func entries(table *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	var values map[string]yaml.Node
	if err := table.Decode(&values); err != nil {
		return err
	}
	for _, key := range slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(values[a].Line-values[b].Line, values[a].Column-values[b].Column)
	}) {
		if err := visit(key, new(values[key])); err != nil {
			return err
		}
	}
	return nil
}

// words is a list of strings, which may be nested, or be one string.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.ScalarNode:
		*w = words{node.Value}
		return nil
	case yaml.SequenceNode:
		var lists []words
		err := node.Decode(&lists)
		*w = slices.Concat(lists...)
		return err
	default:
		return flawAt(node, "expected a string or a list of them")
	}
}
