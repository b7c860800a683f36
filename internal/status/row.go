package status

import (
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree/setback"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Row is where one worktree stands.
type Row struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Head   git.ID `json:"head"`
	Clean  bool   `json:"clean"`
	Trunk  Trunk  `json:"trunk"`
	Situation
	// Why is the cause of the state, or else the flags.
	Why string `json:"why,omitempty"`
	// NextAction can be pasted where status ran.
	NextAction string `json:"next_action"`
	// The lines are those of its own commits. The subject and the age are of the last.
	LinesAdded   int           `json:"lines_added"`
	LinesRemoved int           `json:"lines_removed"`
	Subject      string        `json:"subject"`
	CommittedAt  time.Time     `json:"committed_at,omitzero"`
	Age          result.Millis `json:"age_ms"`
	// Parent is the branch that it was started from, and Carried those whose
	// commits it holds, for as long as they have not landed.
	Parent  string   `json:"parent,omitempty"`
	Carried []string `json:"carried"`
	// Conflicts are with the trunk, or those of the operation under way.
	Conflicts []string      `json:"conflicts"`
	Flags     []review.Flag `json:"flags"`
	// Failure is the last of this commit, in a gate or a landing.
	Failure *setback.Setback `json:"failure,omitempty"`
	// ChangedPaths differ from the base, and Uncommitted from HEAD.
	ChangedPaths []string `json:"changed_paths"`
	Uncommitted  []string `json:"uncommitted"`
	Receipt      Receipt  `json:"receipt"`
	// Running is the gate that is under way, or null.
	Running *Running `json:"running"`
	// Operation is a merge, a rebase or the like that is under way.
	Operation string `json:"operation,omitempty"`
	// Landed says that the trunk has the branch's changes, under any commits.
	Landed bool `json:"landed,omitempty"`
	// Overlaps are the files that another worktree changes too.
	Overlaps []Overlap `json:"overlaps"`
	// Missing says that the folder is gone; Problem, why it could not be read.
	Missing bool   `json:"missing,omitempty"`
	Problem string `json:"problem,omitempty"`

	// Task is what the row describes.
	Task *tasks.Task `json:"-"`
	// ownPaths are ChangedPaths without what it has from other tasks.
	ownPaths []string
}

// Trunk is how a branch stands to the trunk.
type Trunk struct {
	Name   string `json:"name"`
	Ahead  int    `json:"ahead"`
	Behind int    `json:"behind"`
}

// A ReceiptStatus is whether a worktree's receipt speaks for it.
type ReceiptStatus string

// The statuses.
const (
	Current ReceiptStatus = "current"
	Stale   ReceiptStatus = "stale"
	Missing ReceiptStatus = "missing"
)

// Receipt is the state of a worktree's gate receipt.
type Receipt struct {
	Status ReceiptStatus `json:"status"`
	// Reason says why it is stale or missing, where that is known.
	Reason string    `json:"reason,omitempty"`
	Commit git.ID    `json:"commit,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

// Running is a gate command that is under way.
type Running struct {
	Verb    string        `json:"verb"`
	PID     int           `json:"pid"`
	Elapsed result.Millis `json:"elapsed_ms"`
}

// An Overlap is a file, and the other worktrees that change it.
type Overlap struct {
	Path string   `json:"path"`
	With []string `json:"with"`
}

func (v *view) newRow(ctx context.Context, task *tasks.Task) *Row {
	r := &Row{
		Name: tasks.Name(task.Worktree), Path: task.Path, Branch: task.Branch, Head: task.Commit, Task: task,
		Clean: task.Problem == nil, Landed: task.Landed, Missing: task.Path != "" && !task.Bare && !tasks.IsPresent(task.Worktree),
		Trunk:   Trunk{Name: v.fleet.Trunk.Name, Ahead: task.Standing.Ahead, Behind: task.Standing.Behind},
		Receipt: Receipt{Status: Missing}, Uncommitted: []string{}, Overlaps: []Overlap{},
		Carried: result.List(task.CarriedBranches()), Flags: []review.Flag{}, Failure: setback.Of(task.Admin, task.Commit),
	}
	if task.Parent != nil {
		r.Parent = task.Parent.Branch
	}
	if task.Problem != nil {
		r.Problem = task.Problem.Error()
	}
	if s := task.Snapshot; s != nil {
		r.Clean, r.Uncommitted, r.Operation = s.Tree.IsClean(), result.List(s.Tree.Dirty), s.Project.Repo.Operation()
		r.Running = runningIn(task.Admin)
	}
	r.Conflicts = result.List(v.conflictsOf(ctx, r))
	changed := r.Uncommitted
	if !r.Landed {
		changed = slices.Concat(changed, task.Standing.Changed)
	}
	r.ChangedPaths = result.List(slices.Compact(slices.Sorted(slices.Values(changed))))
	if stored := task.Receipt; stored != nil {
		r.Receipt = Receipt{Status: Current, Reason: task.WhyStale, Commit: stored.Commit, At: stored.At}
		if task.WhyStale != "" {
			r.Receipt.Status = Stale
		}
	}
	return r
}

func (v *view) conflictsOf(ctx context.Context, r *Row) []string {
	switch {
	case r.Operation != "":
		unmerged, _ := r.Task.Snapshot.Project.Repo.Unmerged(ctx)
		return git.ConflictPaths(unmerged)
	case v.byPullRequest() && r.Task.All.IsPlain:
		return r.Task.PlainConflicts()
	}
	return r.Task.Conflicts
}

func runningIn(admin adminstate.Dirs) *Running {
	holder, held := locks.HolderOf(admin, adminstate.GateLock)
	if !held {
		return nil
	}
	running := &Running{Verb: holder.Verb, PID: holder.PID}
	if !holder.Since.IsZero() {
		running.Elapsed = result.MillisOf(time.Since(holder.Since))
	}
	return running
}

func (r *Row) buildsOn(other *Row) bool {
	return other.Branch != "" && (r.Parent == other.Branch || slices.Contains(r.Carried, other.Branch))
}

// findOverlaps leaves out the files that a task shares with one that it builds on.
func findOverlaps(rows []*Row) {
	changers := map[string][]*Row{}
	for _, row := range rows {
		for _, path := range row.ownPaths {
			changers[path] = append(changers[path], row)
		}
	}
	for _, row := range rows {
		isRelated := func(other *Row) bool { return other == row || row.buildsOn(other) || other.buildsOn(row) }
		for _, path := range row.ownPaths {
			if others := slices.DeleteFunc(slices.Clone(changers[path]), isRelated); len(others) > 0 {
				row.Overlaps = append(row.Overlaps, Overlap{path, namesOf(others)})
			}
		}
	}
}
