package status

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/group"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/turns"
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

	// Worktree is for those who act on a row.
	Worktree git.Worktree `json:"-"`
	survey   *plan.Survey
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

func newRow(fleet *worktree.Fleet, w git.Worktree) Row {
	return Row{
		Name: worktree.Name(w), Path: w.Path, Branch: w.Branch, Head: w.Commit, Worktree: w, Clean: true,
		Trunk: Trunk{Name: fleet.Trunk.Name}, Receipt: Receipt{Status: Missing},
		ChangedPaths: []string{}, Uncommitted: []string{}, Overlaps: []Overlap{},
	}
}

// Rows looks at worktrees side by side. The bare repository and scratch
// worktrees get no row.
func Rows(ctx context.Context, fleet *worktree.Fleet, worktrees []git.Worktree) ([]*Row, error) {
	var rows []*Row
	var commits []git.ID
	for _, w := range worktrees {
		if row := newRow(fleet, w); !w.Bare && !worktree.IsScratch(w) {
			rows, commits = append(rows, &row), append(commits, w.Commit)
		}
	}
	standings := group.Start(func() (map[git.ID]*git.Standing, error) {
		if fleet.Trunk.Tip == "" {
			return nil, nil
		}
		return fleet.Project.Repo.Standings(ctx, fleet.Trunk.Tip, slices.DeleteFunc(commits, git.ID.IsZero))
	})
	err := group.Each(len(rows), 2*runtime.GOMAXPROCS(0), func(i int) error {
		all, err := standings()
		if err != nil {
			return err
		}
		standing := all[rows[i].Head]
		if standing == nil {
			standing = &git.Standing{}
		}
		// One broken worktree must not hide the others.
		row := rows[i]
		err = row.fill(ctx, fleet, *standing)
		if err == nil || row.Worktree.Admin == fleet.Project.Repo.Admin {
			return err
		}
		row.Problem = err.Error()
		row.Clean = false
		return ctx.Err()
	})
	findOverlaps(rows)
	return rows, err
}

func (r *Row) fill(ctx context.Context, fleet *worktree.Fleet, standing git.Standing) (err error) {
	r.Trunk.Ahead, r.Trunk.Behind, r.ChangedPaths = standing.Ahead, standing.Behind, result.List(standing.Changed)
	r.Missing = !worktree.IsPresent(r.Worktree)
	if r.Missing {
		return nil
	}
	if holder, held := turns.HolderOf(r.Worktree.Admin, adminstate.GateLock); held {
		r.Running = &Running{Verb: holder.Verb, PID: holder.PID}
		if !holder.Since.IsZero() {
			r.Running.Elapsed = result.MillisOf(time.Since(holder.Since))
		}
	}
	p := fleet.Project
	var commit git.Commit
	if r.Worktree.Admin != p.Repo.Admin {
		if r.Head != "" {
			if commit, err = p.Objects.Commit(ctx, r.Head); err != nil {
				return err
			}
		}
		if p, err = project.Load(ctx, p.Repo.In(r.Worktree, commit.Tree)); err != nil {
			r.Problem = err.Error()
		}
	}
	if r.survey, err = plan.Inspect(ctx, p, standing.Base); err != nil {
		return err
	}
	if r.Trunk.Ahead > 0 && r.Trunk.Behind > 0 && r.Branch != r.Trunk.Name {
		r.Landed = wasSquashed(ctx, fleet, r.Head, standing.Changed)
	}
	if r.Landed {
		r.ChangedPaths = nil
	}
	tree := r.survey.Tree
	r.Clean, r.Uncommitted, r.Operation = tree.IsClean(), result.List(tree.Dirty), p.Repo.Operation()
	r.ChangedPaths = result.List(slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.ChangedPaths, tree.Dirty)))))
	if held := r.survey.Receipt; held != nil {
		r.Receipt = Receipt{Status: Current, Reason: r.survey.WhyStale(held), Commit: held.Commit, At: held.At}
		if r.Receipt.Reason != "" {
			r.Receipt.Status = Stale
		}
	}
	return nil
}

// wasSquashed asks for a trial merge only if the first changed file suggests it,
// since a merge for every row would be too slow.
func wasSquashed(ctx context.Context, fleet *worktree.Fleet, head git.ID, changed []string) bool {
	if len(changed) == 0 || !fleet.Project.Objects.SameEntry(ctx, head, fleet.Trunk.Tip, changed[0]) {
		return false
	}
	landed, _ := fleet.IsLanded(ctx, head)
	return landed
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

// IsReady reports whether the worktree has a current receipt and commits that
// the trunk lacks.
func (r *Row) IsReady() bool {
	return r.Receipt.Status == Current && r.Trunk.Ahead > 0 && !r.Landed && r.Branch != "" && r.Branch != r.Trunk.Name
}
