// Package journal remembers what landed. History cannot say which commits of a
// squash or a rebase came from which task.
package journal

import (
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Length is how many entries are kept.
const Length = 500

// An Entry is one branch that landed.
type Entry struct {
	Trunk  string `json:"trunk"`
	Branch string `json:"branch"`
	// Path is the worktree that it had, if any.
	Path string `json:"path,omitempty"`
	// Parent is the task that it was started from or carried, if any.
	Parent string `json:"parent,omitempty"`
	// Head is the branch's commit. It took the trunk from Previous to Commit.
	Head     git.ID `json:"head"`
	Previous git.ID `json:"previous"`
	Commit   git.ID `json:"commit"`
	// Batch is where the trunk stood before the accept, and so tells landings apart.
	Batch git.ID    `json:"batch"`
	At    time.Time `json:"at"`
	// Partial says that a child brought it along, and that the branch had more.
	Partial  bool   `json:"partial,omitempty"`
	UndoneBy git.ID `json:"undone_by,omitempty"`
	// Carried are the tasks that came in the same commits, and so have no entry of their own.
	Carried []Task `json:"carried,omitempty"`
}

// A Task is a branch at one of its commits.
type Task struct {
	Branch string `json:"branch"`
	Head   git.ID `json:"head"`
}

// Is reports whether two entries tell of the same landing.
func (e Entry) Is(other Entry) bool { return e.Commit == other.Commit && e.Branch == other.Branch }

// Brought reports whether the landing's commits ended in head, or carried a task that did.
func (e Entry) Brought(head git.ID) bool {
	return e.Head == head || slices.ContainsFunc(e.Carried, func(task Task) bool { return task.Head == head })
}

// Read returns the entries, oldest first. A journal that cannot be read is empty.
func Read(admin adminstate.Dirs) []Entry {
	entries, _ := record.Read[[]Entry](admin.Path(adminstate.Landings))
	return entries
}

// Put stores entries as the newest, in place of earlier ones for the same
// commits. The caller holds the landing's lock.
func Put(admin adminstate.Dirs, entries []Entry) error {
	all := slices.DeleteFunc(Read(admin), func(old Entry) bool {
		return slices.ContainsFunc(entries, old.Is)
	})
	all = append(all, entries...)
	return record.Write(admin.Path(adminstate.Landings), all[max(len(all)-Length, 0):])
}
