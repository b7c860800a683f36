package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A decoder turns nodes into a Config, gathering every problem on the way.
type decoder struct {
	problems
	config  *Config
	root    *node
	nodeOf  map[*Job]*node
	ignored []string
	entries int
	// grown counts what interpolation has added, which has a limit too.
	grown int
}

// Parse reads a config. With an invalid_config error, it still returns what
// it could make out.
func Parse(source []byte) (*Config, error) { return ParseFile(FileName, source) }

// ParseFile is Parse for a config that was read from another file.
func ParseFile(file string, source []byte) (*Config, error) {
	d := &decoder{config: defaults(), nodeOf: map[*Job]*node{}}
	d.config.Source = source
	d.root = parseDocument(source, &d.problems)
	if d.config.Unreadable = d.root == nil; !d.config.Unreadable {
		d.config.keys().decode(d, d.root)
		d.linkJobs()
		d.checkOutputs()
	}
	if d.grown > 8*MaxBytes {
		d.add(0, "with every ${…} filled in, the file is past the limit of 8 MiB")
	}
	if len(d.ignored) > 0 {
		d.config.Hints = append(d.config.Hints, fmt.Sprintf("%s has keys that this version ignores: %s",
			file, text.Line(strings.Join(d.ignored[:min(len(d.ignored), maxProblems)], ", "))))
	}
	return d.config, d.failure(file, source)
}

var kindNames = map[unstable.Kind]string{
	unstable.String: "a string", unstable.Bool: "a boolean", unstable.Integer: "a number", unstable.Float: "a decimal number",
	unstable.Array: "a list", unstable.Table: "a table", unstable.ArrayTable: "a [[list]] of tables",
}

// expect reports whether n is of one of the kinds, and complains if not.
func (d *decoder) expect(n *node, wanted string, kinds ...unstable.Kind) bool {
	if strings.Contains(n.text, "\x00") {
		d.add(n.start, "%s: a string cannot hold a NUL character", n.path())
		return false
	}
	if slices.Contains(kinds, n.kind) {
		return true
	}
	found, ok := kindNames[n.kind]
	if !ok {
		found = "a date or time"
	}
	d.add(n.start, "%s: expected %s, found %s", n.path(), wanted, found)
	return false
}

// interpolate fills in each ${table.key} that names a string of the config.
func (d *decoder) interpolate(s string) string {
	var out strings.Builder
	for {
		before, rest, opens := strings.Cut(s, "${")
		out.WriteString(before)
		if !opens {
			return out.String()
		}
		s = rest
		if end := strings.IndexAny(rest, "}$"); end >= 0 && rest[end] == '}' && d.grown <= 8*MaxBytes {
			if value, ok := d.lookup(rest[:end]); ok {
				out.WriteString(value)
				s, d.grown = rest[end+1:], d.grown+len(value)
				continue
			}
		}
		out.WriteString("${")
	}
}

func (d *decoder) lookup(path string) (string, bool) {
	keys := strings.Split(path, ".")
	if n := d.root.find(keys...); n != nil && len(keys) > 1 {
		return n.text, n.kind == unstable.String
	}
	switch path {
	case "map.dir":
		return d.config.Map.Dir, true
	case "repository.branch_prefix":
		return d.config.Repository.BranchPrefix, true
	}
	return "", false
}
