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

// mostCommits is how many commits the entries list between them, so that the journal stays quick to read.
const mostCommits = 20_000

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
	// Start is where the task's own changes began. It may be a commit that no ref keeps.
	Start git.ID `json:"start,omitempty"`
	// Took are the commits whose changes came under other names, as by a
	// squash. Without it, that is all of Head's history.
	Took []git.ID `json:"took,omitempty"`
	// Batch is where the trunk stood before the accept, and so tells landings apart.
	Batch git.ID    `json:"batch"`
	At    time.Time `json:"at"`
	// Unasked says that a child brought it along, and Partial that the branch had more.
	Unasked  bool   `json:"unasked,omitempty"`
	Partial  bool   `json:"partial,omitempty"`
	UndoneBy git.ID `json:"undone_by,omitempty"`
	// Carried are the tasks that came in the same commits, and so have no entry of their own.
	Carried []Task `json:"carried,omitempty"`
}

// A Task is a branch at one of its commits.
type Task struct {
	Branch string `json:"branch"`
	Head   git.ID `json:"head"`
	Start  git.ID `json:"start,omitempty"`
}

// Is reports whether two entries tell of the same landing.
func (e Entry) Is(other Entry) bool { return e.Commit == other.Commit && e.Branch == other.Branch }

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
	all = all[max(len(all)-Length, 0):]
	room := mostCommits
	for i := range slices.Backward(all) {
		if len(all[i].Took) > room {
			all[i].Took = nil
		}
		room -= len(all[i].Took)
	}
	return record.Write(admin.Path(adminstate.Landings), all)
}
