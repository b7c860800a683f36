package snapshot

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
)

// An Ignorer judges paths that a scan did not meet, by the .gitignore files as
// they are when it first needs them. It is not safe for concurrent use.
type Ignorer struct {
	tree *Tree
	// rules has those that hold in each folder, and nil for one that is ignored.
	rules map[string]*ignoreRules
}

// Ignorer is for the scan of a worktree, not for a commit.
func (t *Tree) Ignorer() *Ignorer {
	return &Ignorer{t, map[string]*ignoreRules{".": t.outerRules.with("", t.isSparse(gitignore))}}
}

// Ignores reports whether a path would be among Tree.Ignored, or lie in a folder that is.
func (in *Ignorer) Ignores(name string, isDir bool) bool {
	if _, isTracked := in.tree.indexed(name); isTracked {
		return false
	}
	entries := in.tree.index.Entries
	if at, _ := in.tree.indexed(name + "/"); isDir && at < len(entries) && strings.HasPrefix(entries[at].Path, name+"/") {
		return false
	}
	rules := in.rulesIn(path.Dir(name))
	return rules == nil || rules.ignore(name, isDir)
}

func (in *Ignorer) rulesIn(dir string) *ignoreRules {
	rules, known := in.rules[dir]
	if !known {
		if outer := in.rulesIn(path.Dir(dir)); outer != nil && !outer.ignore(dir, true) {
			rules = outer.with(dir+"/", in.tree.isSparse(dir+"/"+gitignore))
		}
		in.rules[dir] = rules
	}
	return rules
}

func (t *Tree) indexed(name string) (at int, found bool) {
	return slices.BinarySearchFunc(t.index.Entries, name, func(entry git.IndexEntry, name string) int { return strings.Compare(entry.Path, name) })
}

func (t *Tree) isSparse(name string) bool {
	at, found := t.indexed(name)
	return found && t.index.Entries[at].SkipWorktree
}
