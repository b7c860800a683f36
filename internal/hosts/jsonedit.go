package hosts

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// A jsonValue is a value and where it lies, so that an edit can splice the
// text and keep every other byte.
type jsonValue struct {
	// from is where the value's key begins, or start if it has none.
	from, start, end int
	key              string
	// token is a scalar, or the json.Delim that opens a container.
	token    json.Token
	parent   *jsonValue
	children []*jsonValue
}

const (
	jsonObject = json.Delim('{')
	jsonArray  = json.Delim('[')
	jsonSpace  = " \t\r\n"
)

// parseJSON reads a settings file, which is one object.
func parseJSON(source string) (*jsonValue, *flaw) {
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(json.RawMessage))); bad {
		return nil, flawAt(source, int(syntax.Offset)-1, "this is not valid JSON: %v", syntax)
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	root := readJSON(source, decoder, nil)
	return root, root.expect(source, jsonObject)
}

// readJSON reads from a source that is known to be valid.
func readJSON(source string, decoder *json.Decoder, parent *jsonValue) *jsonValue {
	next := func() (at int, token json.Token) {
		at = len(source) - len(strings.TrimLeft(source[decoder.InputOffset():], jsonSpace+",:"))
		token, _ = decoder.Token()
		return at, token
	}
	v := &jsonValue{parent: parent}
	v.from, v.token = next()
	v.start = v.from
	if parent.is(jsonObject) {
		v.key = v.text()
		v.start, v.token = next()
	}
	if v.is(jsonObject) || v.is(jsonArray) {
		for decoder.More() {
			v.children = append(v.children, readJSON(source, decoder, v))
		}
		next()
	}
	v.end = int(decoder.InputOffset())
	return v
}

// The accessors take nil for a value that is absent.

func (v *jsonValue) is(kind json.Delim) bool { return v != nil && v.token == kind }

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

func (v *jsonValue) text() (s string) {
	if v != nil {
		s, _ = v.token.(string)
	}
	return s
}

func (v *jsonValue) expect(source string, kind json.Delim) *flaw {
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
	if v != nil {
		number, _ := v.token.(json.Number)
		if value, err := number.Float64(); err == nil && value < float64(least) {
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
	kind json.Delim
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
		closing := map[json.Delim]string{jsonObject: "}", jsonArray: "]"}[step.kind]
		entry = quote(step.key) + ": " + step.kind.String() + "\n\t" + strings.ReplaceAll(entry, "\n", "\n\t") + "\n" + closing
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
