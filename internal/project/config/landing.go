package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// Landing is the [landing] table. Only the trunk's counts.
type Landing struct {
	Approval Approval
	Strategy Strategy
	Via      Route
	// SkipRefs are patterns for refs that are pushed with no gate.
	SkipRefs []string
}

// Approval says which landings need the owner to name the commit.
type Approval string

// The values of landing.approval.
const (
	ApproveNever   Approval = "never"
	ApproveFlagged Approval = "flagged"
	ApproveAlways  Approval = "always"
)

// A Strategy is how a branch's commits join the trunk.
type Strategy string

// The values of landing.strategy.
const (
	Merge  Strategy = "merge"
	Squash Strategy = "squash"
	Rebase Strategy = "rebase"
)

// Strategies lists the strategies.
var Strategies = []string{string(Merge), string(Squash), string(Rebase)}

// A Route is how work reaches the trunk.
type Route string

// The values of landing.via.
const (
	ViaAccept      Route = "accept"
	ViaPullRequest Route = "pull_request"
)

// A Checkpoint is a question that a kind of change raises for its reviewer.
type Checkpoint struct {
	Name     string
	Question string
	// Paths is nil for every file.
	Paths []string
	// With neither Adds nor Removes, any change to the paths trips it.
	Adds, Removes []*regexp.Regexp
}

func (c *Config) landingKeys() value {
	l := &c.Landing
	return table(lenient,
		field{"approval", "Which landings need `accept NAME@COMMIT`: never, flagged or always. Default: flagged.",
			oneOf(&l.Approval, string(ApproveNever), string(ApproveFlagged), string(ApproveAlways))},
		field{"strategy", "How a branch joins the trunk. Default: merge.", oneOf(&l.Strategy, Strategies...)},
		field{"via", "pull_request if GitHub, GitLab or the like does the merging. Default: accept.",
			oneOf(&l.Via, string(ViaAccept), string(ViaPullRequest))},
		field{"skip_refs", "Branches and tags that are pushed with no gate; * stands for any part of a name.", names(&l.SkipRefs)},
	)
}

func (c *Config) checkpointKeys(name string) value {
	point, readable := &Checkpoint{Name: name}, true
	return table(lenient,
		field{"question", "What the reviewer should ask.", str(&point.Question)},
		field{"paths", "The files that it applies to. Default: every file.", patterns(&point.Paths)},
		field{"adds_matching", "A regular expression for an added line.", expressions(&point.Adds, &readable)},
		field{"removes_matching", "A regular expression for a removed line.", expressions(&point.Removes, &readable)},
	).then(func(d *decoder, n *node) {
		if !readable {
			// Asking too often is safer than never asking.
			point.Adds, point.Removes = nil, nil
		}
		if len(point.Paths)+len(point.Adds)+len(point.Removes) > 0 {
			c.Checkpoints = append(c.Checkpoints, point)
		} else if n.isTable() {
			d.add(n.keyAt, "%s watches nothing; give it paths, adds_matching or removes_matching", n.path())
		}
	})
}

// expressions takes regular expressions, and clears readable if one is not.
func expressions(target *[]*regexp.Regexp, readable *bool) value {
	var sources []string
	return list(&sources, "a regular expression", func(d *decoder, n *node) string {
		if compiled, err := regexp.Compile(n.text); err != nil {
			*readable = false
			d.add(n.start, "%s: %v", n.path(), err)
		} else {
			*target = append(*target, compiled)
		}
		return n.text
	})
}

// hinting turns v's problems into hints. It is for a table that earlier releases
// ignored, and that configs may so have filled in other ways.
func (v value) hinting() value {
	const mostHints = 5
	return value{schema: v.schema, decode: func(d *decoder, n *node) {
		others, entries := d.list, d.entries
		d.list, d.entries = nil, 0
		v.decode(d, n)
		for _, found := range d.list[:min(len(d.list), mostHints)] {
			line, _ := position(d.config.Source, found.at)
			d.config.Hints = append(d.config.Hints, fmt.Sprintf("%s:%d: %s", FileName, line, text.Line(found.message)))
		}
		d.list, d.entries = others, entries
	}}
}

// Outline is what a config's text says, whether or not this release knows the keys.
type Outline struct{ root *node }

// Outline reads the source again. It is empty if that is not TOML.
func (c *Config) Outline() Outline {
	if root := parseDocument(c.Source, &problems{}); root != nil {
		return Outline{root}
	}
	return Outline{&node{}}
}

// Differences names the entries of a top-level table that other spells with
// another value, or that only one has. Layout and comments make no difference.
func (o Outline) Differences(other Outline, table string) (paths []string) {
	ours, theirs := entriesOf(o.root.find(table)), entriesOf(other.root.find(table))
	for _, entries := range []map[string]string{ours, theirs} {
		for path := range entries {
			if ours[path] != theirs[path] {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func entriesOf(table *node) map[string]string {
	if table == nil {
		return nil
	}
	if !table.isTable() {
		return map[string]string{table.path(): table.spelled()}
	}
	entries := map[string]string{}
	for _, entry := range table.children {
		entries[entry.path()] = entry.spelled()
	}
	return entries
}

// spelled is equal for equal values.
func (n *node) spelled() string {
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		parts[i] = child.spelled()
	}
	if n.isTable() {
		slices.Sort(parts)
	}
	return fmt.Sprintf("%q=%q(%s)", n.key, n.text, strings.Join(parts, ","))
}
