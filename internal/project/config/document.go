package config

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const byteOrderMark = "\ufeff"

// A node is a TOML value that remembers where it stands. However a table was
// spelled, with a header, dotted keys or braces, it becomes the same nodes.
type node struct {
	key  string
	kind unstable.Kind
	// text is a scalar's value: a string unescaped, anything else as written.
	text string
	// keyAt, start and end are byte offsets into the source. For a table with a
	// header, end is that of the header's last key.
	keyAt, start, end int
	spelling          spelling
	depth             int
	parent            *node
	// children are a table's entries or an array's items, in file order.
	children []*node
	byKey    map[string]*node
}

// spelling is how a table came to exist, which decides who may add to it.
type spelling int

const (
	implied spelling = iota // only as the parent in a longer header
	header
	dotted
	inline
)

func (n *node) isTable() bool { return n.kind == unstable.Table }

func (n *node) path() string {
	if n.parent == nil || n.parent.parent == nil {
		return n.key
	}
	if n.key == "" {
		return n.parent.path()
	}
	return n.parent.path() + "." + n.key
}

// find follows keys down from n, and returns nil if one is missing.
func (n *node) find(keys ...string) *node {
	for _, key := range keys {
		if n = n.byKey[key]; n == nil {
			return nil
		}
	}
	return n
}

// A document is a source being parsed into nodes.
type document struct {
	source   []byte
	skipped  int
	root     *node
	problems *problems
}

// parseDocument returns nil if the source is not TOML.
func parseDocument(source []byte, found *problems) *node {
	if !checkEncoding(source, found) {
		return nil
	}
	body := bytes.TrimPrefix(source, []byte(byteOrderMark))
	d := &document{source: source, skipped: len(source) - len(body), problems: found, root: &node{kind: unstable.Table}}
	var parser unstable.Parser
	parser.Reset(body)
	table := d.root
	for len(found.list) < maxProblems && parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind != unstable.KeyValue {
			table = d.openTable(expression)
		} else if table != nil {
			d.assign(table, expression)
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		// The highlight is a slice of the source, so capacities give its offset.
		at := len(source)
		if len(syntax.Highlight) > 0 {
			at = min(max(cap(source)-cap(syntax.Highlight), 0), at)
		}
		d.reportSyntax(at, syntax.Message)
	}
	if len(found.list) > 0 {
		return nil
	}
	return d.root
}

func checkEncoding(source []byte, found *problems) bool {
	if len(source) > MaxBytes {
		found.add(0, "the file is larger than the limit of 1 MiB; move long commands into scripts")
		return false
	}
	if bytes.HasPrefix(source, []byte{0xff, 0xfe}) || bytes.HasPrefix(source, []byte{0xfe, 0xff}) ||
		bytes.Count(source, []byte{0}) > len(source)/4 {
		found.add(0, "the file's encoding is UTF-16 or UTF-32; save it as UTF-8")
		return false
	}
	for at := 0; at < len(source); {
		r, size := utf8.DecodeRune(source[at:])
		if r == utf8.RuneError && size == 1 {
			found.add(at, "byte 0x%02x is not UTF-8, so the file has another encoding; save it as UTF-8", source[at])
			return false
		}
		at += size
	}
	return true
}

// reportSyntax names the usual accidents, which the parser only sees as a
// stray character.
func (d *document) reportSyntax(at int, message string) {
	line, _, _ := strings.Cut(string(d.source[bytes.LastIndexByte(d.source[:at], '\n')+1:]), "\n")
	here, _ := utf8.DecodeRune(d.source[at:])
	switch {
	case len(line) >= 7 && strings.ContainsAny(line[:1], "<=>|") && strings.Count(line[:7], line[:1]) == 7:
		message = "this is a merge-conflict marker; resolve the conflict"
	case strings.ContainsRune("“”‘’„", here), strings.ContainsAny(line, "“”‘’„") && strings.Count(line, `"`)%2 == 1:
		message = `curly quotes are not TOML; use straight ones (")`
	case strings.HasPrefix(line, "```"):
		message = "this is a Markdown code fence; remove the line"
	case here == '\u00a0':
		message = "this is a no-break space; use a plain one"
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		message = "a line ends in a lone carriage return; save the file with LF or CRLF line ends"
	case strings.Contains(message, "nested"):
		message = tooDeep
	case strings.Contains(message, "at start of value"), strings.Contains(message, "keyword"):
		message = `expected a value, such as a "string" in quotes, a number, true, false or a [list]`
	}
	d.problems.add(at, "%s", message)
}

const tooDeep = "this is nested deeper than the limit of 32 levels"

// add makes a child of parent, or returns nil past the limit of nesting.
func (d *document) add(parent, child *node) *node {
	child.parent, child.depth = parent, parent.depth+1
	if child.depth > MaxDepth {
		d.problems.add(child.keyAt, tooDeep)
		return nil
	}
	parent.children = append(parent.children, child)
	if parent.isTable() {
		if parent.byKey == nil {
			parent.byKey = map[string]*node{}
		}
		parent.byKey[child.key] = child
	}
	return child
}

// descend follows a dotted key to the table that holds its last part, making
// tables spelled as via on the way. It returns that part as a new node.
func (d *document) descend(table *node, expression *unstable.Node, via spelling) (parent, last *node) {
	for keys := expression.Key(); keys.Next(); {
		key := keys.Node()
		at := d.skipped + int(key.Raw.Offset)
		part := &node{key: string(key.Data), kind: unstable.Table, spelling: via, keyAt: at, start: at, end: at + int(key.Raw.Length)}
		if keys.IsLast() {
			return table, part
		}
		next := table.byKey[part.key]
		switch {
		case next == nil:
			next = d.add(table, part)
		case next.kind == unstable.ArrayTable && via == implied:
			next = next.children[len(next.children)-1]
		case !next.isTable() || next.spelling == inline || via == dotted && next.spelling != dotted:
			d.reportDuplicate(at, next)
			next = nil
		}
		if table = next; table == nil {
			break
		}
	}
	return nil, nil
}

func (d *document) reportDuplicate(at int, first *node) {
	line, _ := position(d.source, first.keyAt)
	d.problems.add(at, "%s is already defined on line %d", first.path(), line)
}

func (d *document) openTable(expression *unstable.Node) *node {
	parent, table := d.descend(d.root, expression, implied)
	if parent == nil {
		return nil
	}
	table.spelling = header
	existing := parent.byKey[table.key]
	isList := expression.Kind == unstable.ArrayTable
	switch {
	case existing == nil && !isList:
		return d.add(parent, table)
	case existing == nil:
		if existing = d.add(parent, &node{key: table.key, kind: unstable.ArrayTable, keyAt: table.keyAt, start: table.start}); existing == nil {
			return nil
		}
		fallthrough
	case isList && existing.kind == unstable.ArrayTable:
		table.key = ""
		return d.add(existing, table)
	case !isList && existing.isTable() && existing.spelling == implied:
		existing.spelling, existing.keyAt, existing.start, existing.end = header, table.keyAt, table.start, table.end
		return existing
	}
	d.reportDuplicate(table.keyAt, existing)
	return nil
}

func (d *document) assign(table *node, expression *unstable.Node) {
	parent, entry := d.descend(table, expression, dotted)
	switch {
	case parent == nil:
	case parent.byKey[entry.key] != nil:
		d.reportDuplicate(entry.keyAt, parent.byKey[entry.key])
	case d.add(parent, entry) != nil:
		if d.fill(entry, expression.Value()); entry.kind == unstable.Array {
			// The parser gives a list no range of its own.
			entry.end = d.skipped + int(expression.Raw.Offset+expression.Raw.Length)
		}
	}
}

func (d *document) fill(n *node, value *unstable.Node) {
	n.kind, n.text = value.Kind, string(value.Data)
	if value.Raw.Length > 0 {
		n.start = d.skipped + int(value.Raw.Offset)
		n.end = n.start + int(value.Raw.Length)
	}
	if slices.Contains(dateKinds, n.kind) && !isDate(n.text) {
		d.problems.add(n.start, "%s: %s is no valid date or time; put it in quotes if it is text", n.path(), n.text)
	}
	if value.Kind == unstable.InlineTable {
		n.kind, n.spelling = unstable.Table, inline
	}
	for items := value.Children(); items.Next() && len(d.problems.list) < maxProblems; {
		if n.isTable() {
			d.assign(n, items.Node())
		} else if item := d.add(n, &node{keyAt: n.keyAt, start: n.start}); item != nil {
			d.fill(item, items.Node())
		}
	}
}

// The parser takes anything that begins like a date for one of these.
var dateKinds = []unstable.Kind{unstable.LocalDate, unstable.LocalTime, unstable.LocalDateTime, unstable.DateTime}

func isDate(text string) bool {
	var decoded struct{ Value any }
	return toml.Unmarshal([]byte("value = "+text), &decoded) == nil
}
