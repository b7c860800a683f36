package store

import (
	"maps"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/record"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Parts are the labelled digests that a key is made of, so that a miss can be
// explained.
type Parts map[string]string

// History is how each job last went, in any worktree. It orders jobs and
// explains misses, and no verdict depends on it.
type History struct {
	Jobs map[string]Last `json:"jobs"`
	// Trees are what the jobs last passed on.
	Trees map[string]Tree `json:"trees"`
}

// Last is a job's latest pass, and whether it has failed since.
type Last struct {
	Failed   bool          `json:"failed,omitempty"`
	Duration result.Millis `json:"duration_ms"`
	Parts    Parts         `json:"parts,omitempty"`
	Tree     string        `json:"tree,omitempty"`
}

// A Tree is a commit, and a digest of each path that differed from it.
type Tree struct {
	Commit git.ID            `json:"commit"`
	Edits  map[string]string `json:"edits,omitempty"`
}

// ReadHistory returns an empty history if there is none to use.
func ReadHistory(admin adminstate.Dirs) History {
	history, _ := record.Read[History](admin.Path(adminstate.JobHistory))
	if history.Jobs == nil || history.Trees == nil {
		return History{Jobs: map[string]Last{}, Trees: map[string]Tree{}}
	}
	return history
}

// Write stores the history, without the jobs that keep turns down.
func (h History) Write(admin adminstate.Dirs, keep func(job string) bool) error {
	used := map[string]bool{}
	maps.DeleteFunc(h.Jobs, func(job string, last Last) bool {
		used[last.Tree] = used[last.Tree] || keep(job)
		return !keep(job)
	})
	maps.DeleteFunc(h.Trees, func(name string, _ Tree) bool { return !used[name] })
	return record.WriteUnsynced(admin.Path(adminstate.JobHistory), h)
}
