package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Set returns source with the scalar or list at keys replaced by literal, and every
// other byte kept. A key of a top-level table is added if it is missing.
func Set(source []byte, literal string, keys ...string) ([]byte, error) {
	var found problems
	root := parseDocument(source, &found)
	if root == nil {
		return nil, found.failure(FileName, source)
	}
	var edited []byte
	if n := root.find(keys...); n != nil && n.end > n.start && !n.isTable() {
		edited = slices.Concat(source[:valueStart(source, n)], []byte(literal), source[n.end:])
	} else if n == nil && len(keys) == 2 {
		at, addition := insertion(source, root.find(keys[0]), keys[0], keys[1]+" = "+literal)
		edited = slices.Concat(source[:at], []byte(addition), source[at:])
	}
	if root = parseDocument(edited, &found); root != nil {
		if n := root.find(keys...); n != nil && string(edited[valueStart(edited, n):n.end]) == literal {
			return edited, nil
		}
	}
	found = problems{}
	found.add(0, "%s cannot be set to %s as the file stands; set it by hand", strings.Join(keys, "."), literal)
	return nil, found.failure(FileName, source)
}

func valueStart(source []byte, n *node) int {
	if n.kind == unstable.Array {
		return n.keyAt + bytes.IndexByte(source[n.keyAt:], '[')
	}
	return n.start
}

// insertion says what to add where, following the way the table is spelled.
func insertion(source []byte, table *node, name, assignment string) (at int, addition string) {
	newline := "\n"
	if bytes.Contains(source, []byte("\r\n")) {
		newline = "\r\n"
	}
	switch {
	case table == nil || table.spelling == implied:
		addition = fmt.Sprintf("%[1]s[%[2]s]%[1]s%[3]s%[1]s", newline, name, assignment)
		if len(source) > 0 && source[len(source)-1] != '\n' {
			addition = newline + addition
		}
		return len(source), addition
	case table.spelling == header:
		if end := bytes.IndexByte(source[table.end:], '\n'); end >= 0 {
			return table.end + end + 1, assignment + newline
		}
		return len(source), newline + assignment + newline
	case table.spelling == dotted:
		return table.keyAt, name + "." + assignment + newline
	case len(table.children) == 0:
		return table.start + 1, assignment
	default:
		return table.start + 1, " " + assignment + ","
	}
}
