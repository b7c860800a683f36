package status

import (
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree"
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
	// ChangedPaths differ from the base, and Uncommitted from HEAD.
	ChangedPaths []string `json:"changed_paths"`
	Uncommitted  []string `json:"uncommitted"`
	Receipt      Receipt  `json:"receipt"`
	Running      *Running `json:"running"`
	// Operation is a merge, a rebase or the like that is under way.
	Operation string `json:"operation,omitempty"`
	// Landed says that the trunk has the branch's changes, though not its commits.
	Landed bool `json:"landed,omitempty"`
	// Overlaps are the files that another worktree changes too.
	Overlaps []Overlap `json:"overlaps"`
	// Missing says that the folder is gone; Problem, why it could not be read.
	Missing bool   `json:"missing,omitempty"`
	Problem string `json:"problem,omitempty"`

	// Task is what the row describes.
	Task *worktree.Task `json:"-"`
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
	// Reason says why it is stale.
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

func newRow(task *worktree.Task, trunk string) *Row {
	r := &Row{
		Name: worktree.Name(task.Worktree), Path: task.Path, Branch: task.Branch, Head: task.Commit, Task: task,
		Clean: task.Problem == nil, Landed: task.Squashed, Missing: !task.Bare && !worktree.IsPresent(task.Worktree),
		Trunk:   Trunk{Name: trunk, Ahead: task.Standing.Ahead, Behind: task.Standing.Behind},
		Receipt: Receipt{Status: Missing}, Uncommitted: []string{}, Overlaps: []Overlap{},
	}
	if task.Problem != nil {
		r.Problem = task.Problem.Error()
	}
	if s := task.Snapshot; s != nil {
		r.Clean, r.Uncommitted, r.Operation = s.Tree.IsClean(), result.List(s.Tree.Dirty), s.Project.Repo.Operation()
		r.Running = runningIn(task.Admin)
	}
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

func rowsOf(ctx context.Context, fleet *worktree.Fleet, worktrees []git.Worktree) (rows []*Row, err error) {
	tasks, err := fleet.Tasks(ctx, worktrees)
	for _, task := range tasks {
		rows = append(rows, newRow(task, fleet.Trunk.Name))
	}
	findOverlaps(rows)
	return rows, err
}

func findOverlaps(rows []*Row) {
	changers := map[string][]string{}
	for _, row := range rows {
		for _, path := range row.ChangedPaths {
			changers[path] = append(changers[path], row.Name)
		}
	}
	for _, row := range rows {
		for _, path := range row.ChangedPaths {
			if names := changers[path]; len(names) > 1 {
				at := slices.Index(names, row.Name)
				row.Overlaps = append(row.Overlaps, Overlap{path, slices.Concat(names[:at], names[at+1:])})
			}
		}
	}
}
