package cache

import (
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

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
	Parts    key.Parts     `json:"parts,omitempty"`
	Tree     string        `json:"tree,omitempty"`
	// Failures are the latest few that no pass on the same key has followed.
	Failures []FailedKey `json:"failures,omitempty"`
}

// A FailedKey is how often a job has failed on one key, and with which local files.
type FailedKey struct {
	Key      key.Key    `json:"key"`
	Attempts int        `json:"attempts"`
	Local    local.Seen `json:"local,omitzero"`
}

// Note replaces what is known of a key. A FailedKey of no attempts only removes that.
func (l *Last) Note(latest FailedKey) {
	const most = 4
	l.Failures = slices.DeleteFunc(slices.Clone(l.Failures), func(f FailedKey) bool { return f.Key == latest.Key })
	if latest.Attempts > 0 {
		l.Failures = append(l.Failures[max(len(l.Failures)-most+1, 0):], latest)
	}
}

// A Tree is a commit, and a digest of each path that differed from it.
type Tree struct {
	Commit git.ID            `json:"commit"`
	Edits  map[string]string `json:"edits,omitempty"`
}

// History returns an empty history if there is none to use.
func (s Local) History() History {
	history, _ := record.Read[History](s.admin.Path(adminstate.JobHistory))
	if history.Jobs == nil || history.Trees == nil {
		return History{Jobs: map[string]Last{}, Trees: map[string]Tree{}}
	}
	return history
}

// WriteHistory stores the history, without the jobs that keep turns down.
func (s Local) WriteHistory(h History, keep func(job string) bool) error {
	used := map[string]bool{}
	maps.DeleteFunc(h.Jobs, func(job string, last Last) bool {
		used[last.Tree] = used[last.Tree] || keep(job)
		return !keep(job)
	})
	maps.DeleteFunc(h.Trees, func(name string, _ Tree) bool { return !used[name] })
	return record.WriteUnsynced(s.admin.Path(adminstate.JobHistory), h)
}
