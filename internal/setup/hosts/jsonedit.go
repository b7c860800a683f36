package hosts

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A jsonValue is a value and where it lies, so that an edit can splice the
// text and keep every other byte.
type jsonValue struct {
	// from is where the value's key begins, or start if it has none.
	from, start, end int
	key              string
	value            hujson.ValueTrimmed
	parent           *jsonValue
	children         []*jsonValue
}

const (
	jsonObject = hujson.Kind('{')
	jsonArray  = hujson.Kind('[')
	jsonSpace  = " \t\r\n"
)

// parseJSON reads a settings file, which is one object.
func parseJSON(source string) (*jsonValue, *flaw) {
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(json.RawMessage))); bad {
		return nil, flawAt(source, int(syntax.Offset)-1, "this is not valid JSON: %v", syntax)
	}
	// hujson also takes comments and trailing commas, which the hosts refuse, so it comes second.
	parsed, err := hujson.Parse([]byte(source))
	if err != nil {
		return nil, flawAt(source, 0, "this is not valid JSON: %v", err)
	}
	root := locate(parsed, nil)
	return root, root.expect(source, jsonObject)
}

// locate links a parsed value and all that it holds to their parents.
func locate(parsed hujson.Value, parent *jsonValue) *jsonValue {
	v := &jsonValue{from: parsed.StartOffset, start: parsed.StartOffset, end: parsed.EndOffset, value: parsed.Value, parent: parent}
	switch container := parsed.Value.(type) {
	case *hujson.Object:
		for _, member := range container.Members {
			child := locate(member.Value, v)
			child.from, child.key = member.Name.StartOffset, locate(member.Name, nil).text()
			v.children = append(v.children, child)
		}
	case *hujson.Array:
		for _, element := range container.Elements {
			v.children = append(v.children, locate(element, v))
		}
	}
	return v
}

// The accessors take nil for a value that is absent.

func (v *jsonValue) is(kind hujson.Kind) bool { return v != nil && v.value.Kind() == kind }

func (v *jsonValue) items() []*jsonValue {
	if v == nil {
		return nil
	}
	return v.children
}

// get takes the last of duplicate keys, as the hosts do.
func (v *jsonValue) get(key string) *jsonValue {
	for _, child := range slices.Backward(v.items()) {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (v *jsonValue) text() string {
	if !v.is('"') {
		return ""
	}
	literal, _ := v.value.(hujson.Literal)
	return literal.String()
}

func (v *jsonValue) number() float64 {
	literal, _ := v.value.(hujson.Literal)
	return literal.Float()
}

func (v *jsonValue) expect(source string, kind hujson.Kind) *flaw {
	switch {
	case v.is(kind):
		return nil
	case kind == jsonArray:
		return flawAt(source, v.start, "expected a list here")
	}
	return flawAt(source, v.start, "expected an object here")
}

// raise makes a number at least least. A longer timeout is someone's choice.
func (v *jsonValue) raise(source string, least int64) string {
	if v.is('0') {
		if value, err := strconv.ParseFloat(source[v.start:v.end], 64); err == nil && value < float64(least) {
			return source[:v.start] + decimal(least) + source[v.end:]
		}
	}
	return source
}

// add puts an entry last in a container, laid out as the file is. The entry
// is indented with tabs.
func (v *jsonValue) add(source, entry string) string {
	root := v
	for root.parent != nil {
		root = root.parent
	}
	unit := "  "
	if len(root.children) > 0 && indentAt(source, root.children[0].from) != "" {
		unit = indentAt(source, root.children[0].from)
	}
	layOut := func(indent string) string {
		return inLineEndsOf(source, strings.NewReplacer("\n", "\n"+indent, "\t", unit).Replace("\n"+entry))
	}
	if len(v.children) == 0 {
		outer := indentAt(source, v.from)
		return source[:v.start+1] + layOut(outer+unit) + inLineEndsOf(source, "\n"+outer) + source[v.end-1:]
	}
	last := v.children[len(v.children)-1]
	added := layOut(indentAt(source, last.from))
	if !strings.Contains(source[v.start:last.from], "\n") {
		added = strings.NewReplacer("\n", " ", "\t", "").Replace("\n" + entry)
	}
	return source[:last.end] + "," + added + source[last.end:]
}

func indentAt(source string, offset int) string {
	line := source[lineStart(source, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// remove undoes add, and takes with it each container that it leaves empty.
func (v *jsonValue) remove(source string) string {
	if v.parent == nil {
		return ""
	}
	siblings := v.parent.children
	switch at := slices.Index(siblings, v); {
	case len(siblings) == 1:
		return v.parent.remove(source)
	case at == 0:
		return source[:v.from] + source[siblings[1].from:]
	default:
		return source[:siblings[at-1].end] + source[v.end:]
	}
}

// A jsonStep is one container on the way from the root to an entry.
type jsonStep struct {
	key  string
	kind hujson.Kind
}

// addJSON adds an entry at the end of path, making the containers that are missing.
func addJSON(source string, root *jsonValue, entry string, path ...jsonStep) (string, *flaw) {
	container := root
	for ; len(path) > 0 && container.get(path[0].key) != nil; path = path[1:] {
		container = container.get(path[0].key)
		if f := container.expect(source, path[0].kind); f != nil {
			return "", f
		}
	}
	for _, step := range slices.Backward(path) {
		closing := map[hujson.Kind]string{jsonObject: "}", jsonArray: "]"}[step.kind]
		entry = text.Quote(step.key) + ": " + string(step.kind) + "\n\t" + strings.ReplaceAll(entry, "\n", "\n\t") + "\n" + closing
	}
	return container.add(source, entry), nil
}

// editJSON gives change the parsed file, or an empty object for a blank one.
func editJSON(change func(source string, root *jsonValue) (string, *flaw)) edit {
	return func(source string) (string, *flaw) {
		object := source
		if strings.Trim(source, jsonSpace) == "" {
			object = "{}\n"
		}
		root, f := parseJSON(object)
		if f != nil {
			return "", f
		}
		edited, f := change(object, root)
		if edited == object {
			return source, f
		}
		return edited, f
	}
}

// removeJSON removes values until find has no more.
func removeJSON(find func(root *jsonValue) *jsonValue) edit {
	once := editJSON(func(source string, root *jsonValue) (string, *flaw) {
		if found := find(root); found != nil {
			return found.remove(source), nil
		}
		return source, nil
	})
	return func(source string) (string, *flaw) {
		for {
			edited, f := once(source)
			if f != nil || edited == source {
				return edited, f
			}
			source = edited
		}
	}
}
