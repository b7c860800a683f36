package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A field is one key of a table.
type field struct {
	key   string
	doc   string
	value value
}

// strictness says what becomes of a key that a table does not know.
type strictness bool

const (
	// strict tables define checks, so an unknown key could be a lost one.
	strict strictness = true
	// lenient tables may carry keys of other versions.
	lenient strictness = false
)

func table(policy strictness, fields ...field) value {
	return value{
		schema: func() *Schema {
			schema := &Schema{Type: "object", Properties: map[string]*Schema{}}
			for _, f := range fields {
				schema.Properties[f.key] = f.value.schema()
				schema.Properties[f.key].Description = f.doc
			}
			if policy == strict {
				schema.Additional = &Schema{Not: &Schema{}}
			}
			return schema
		},
		decode: func(d *decoder, n *node) {
			if !d.expect(n, "a table", unstable.Table) {
				return
			}
			known := make([]string, len(fields))
			for i, f := range fields {
				known[i] = f.key
				if entry := n.byKey[f.key]; entry != nil {
					f.value.decode(d, entry)
				}
			}
			for _, entry := range n.children {
				d.checkKey(entry, known, policy)
			}
		},
	}
}

// laterTables came after the first release, which loaded names that are near them.
var laterTables = []string{"landing", "checkpoints", "hooks"}

func (d *decoder) checkKey(entry *node, known []string, policy strictness) {
	nearest, isNear := text.Nearest(entry.key, known)
	// Among three-letter names nearly anything is one slip away: mcp, map.
	isNear = isNear && (len(nearest) > 3 || len(entry.key) != 3 || strings.EqualFold(nearest, entry.key))
	_, isJobName := knownJobs[entry.key]
	switch {
	case nearest == entry.key && isNear:
	case isNear && entry.parent.parent == nil && slices.Contains(laterTables, nearest):
		d.ignored = append(d.ignored, fmt.Sprintf("%s (did you mean %q?)", entry.path(), nearest))
	case isNear:
		d.add(entry.keyAt, "unknown key %s; did you mean %q?", entry.path(), nearest)
	case policy == strict:
		d.add(entry.keyAt, "unknown key %s; expected one of: %s", entry.path(), strings.Join(withoutLabels(known), ", "))
	case entry.isTable() && slices.Contains([]Kind{PlainJob, Generator, ScopeGate, StandardJob}, Kind(entry.key)):
		d.add(entry.keyAt, "unknown key %s; did you mean [%s], at the top level?", entry.path(), entry.key)
	case isJobName && (entry.parent.parent == nil || entry.kind == unstable.String):
		d.add(entry.keyAt, "unknown key %s; did you mean to put it under [jobs]?", entry.path())
	default:
		d.ignored = append(d.ignored, entry.path())
	}
}

// named is a table whose keys the user chooses. entry makes the value for one.
func named(entry func(name string) value) value {
	return value{
		schema: func() *Schema { return &Schema{Type: "object", Additional: entry("").schema()} },
		decode: func(d *decoder, n *node) {
			if !d.expect(n, "a table", unstable.Table) {
				return
			}
			for _, child := range n.children {
				d.entries++
				if d.entries > MaxJobs {
					d.add(child.keyAt, "this is past the limit of 1,000 jobs, scopes, standards and resources")
					return
				}
				if child.key == "" {
					d.add(child.keyAt, "a name under %s is empty", n.path())
				}
				entry(child.key).decode(d, child)
			}
		},
	}
}

// either reads a table with full, and anything else with short.
func either(short, full value) value {
	return value{
		schema: func() *Schema { return &Schema{AnyOf: []*Schema{short.schema(), full.schema()}} },
		decode: func(d *decoder, n *node) {
			if n.isTable() {
				full.decode(d, n)
			} else {
				short.decode(d, n)
			}
		},
	}
}

// then runs after once v has been read.
func (v value) then(after func(d *decoder, n *node)) value {
	return value{schema: v.schema, decode: func(d *decoder, n *node) {
		v.decode(d, n)
		after(d, n)
	}}
}

// requiring makes keys of a table mandatory.
func (v value) requiring(keys ...string) value {
	required := v.then(func(d *decoder, n *node) {
		for _, key := range keys {
			if n.isTable() && n.byKey[key] == nil {
				d.add(n.keyAt, "%s: expected a key %q", n.path(), key)
			}
		}
	})
	required.schema = func() *Schema {
		schema := v.schema()
		schema.Required = keys
		return schema
	}
	return required
}
