// Package document reads other tools' JSON and YAML files into one kind of tree,
// which keeps order and positions.
package document

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf16"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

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

// FlawAt places a problem.
func FlawAt(node *yaml.Node, problem string) *Flaw { return &Flaw{node.Line, node.Column, problem} }

// FlawOf takes the position out of a parser's message, which is the only place that has it.
func FlawOf(err error) *Flaw {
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

// Parse reads a table of settings. The name's extension chooses between JSON and YAML.
func Parse(name string, content []byte) (*yaml.Node, error) {
	if len(content) > MaxBytes {
		return nil, &Flaw{Line: 1, Problem: "the file is past the limit of 1 MiB"}
	}
	root, err := parse(name, PlainText(content))
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, FlawAt(root, "expected a table of settings")
	}
	return root, nil
}

// PlainText is a file as UTF-8 with plain line ends, whatever editor saved it.
func PlainText(content []byte) []byte {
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

func isJSON(name string, source []byte) bool {
	if path.Ext(name) == ".lintstagedrc" {
		return bytes.HasPrefix(bytes.TrimSpace(source), []byte("{"))
	}
	return strings.HasPrefix(path.Ext(name), ".json")
}

func parse(name string, source []byte) (*yaml.Node, error) {
	if isJSON(name, source) {
		// A comment on the last line must end before the file does.
		value, err := hujson.Parse(append(source, '\n'))
		if err != nil {
			return nil, err
		}
		root := (&jsonReader{source: source, line: 1}).node(value)
		return root, checkShape(root, 0, new(0))
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if err := checkShape(document.Content[0], 0, new(0)); err != nil {
		return nil, err
	}
	// Decoding it whole refuses doubled keys.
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
