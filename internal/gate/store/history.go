package store

import (
	"maps"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// History is how each job last went, in any worktree, whether or not that was stored.
// It orders the jobs and says how long they take. No verdict depends on it.
type History struct {
	Jobs map[string]Last `json:"jobs"`
}

// Last is how long a job took when it last passed, and whether it has failed since.
type Last struct {
	Failed   bool          `json:"failed,omitempty"`
	Duration result.Millis `json:"duration_ms"`
}

// ReadHistory returns an empty history if there is none to use.
func ReadHistory(admin adminstate.Dirs) History {
	history, _ := record.Read[History](admin.Path(adminstate.JobHistory))
	if history.Jobs == nil {
		return History{Jobs: map[string]Last{}}
	}
	return history
}

// Usual is zero for a job that has never passed.
func (h History) Usual(job string) time.Duration { return h.Jobs[job].Duration.Duration() }

// IsLike reports whether two histories differ by no more than the runs of a job do by chance.
func (h History) IsLike(other History) bool {
	const leastChange = 20 * time.Millisecond
	return maps.EqualFunc(h.Jobs, other.Jobs, func(a, b Last) bool {
		return a.Failed == b.Failed && (a.Duration-b.Duration).Duration().Abs() < leastChange
	})
}

// Write stores the history.
func (h History) Write(admin adminstate.Dirs) error {
	return record.WriteUnsynced(admin.Path(adminstate.JobHistory), h)
}
