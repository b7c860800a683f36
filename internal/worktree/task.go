package worktree

import (
	"context"
	"runtime"
	"slices"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Task is a worktree, and how it stands to the trunk and to the gate.
type Task struct {
	git.Worktree
	Standing git.Standing
	// Snapshot is nil if the folder is gone, or could not be read.
	Snapshot *plan.Snapshot
	// Problem is why the worktree or its config could not be read.
	Problem error
	// Receipt is the worktree's, if it has one. WhyStale is "" if that is current.
	Receipt  *receipt.Receipt
	WhyStale string
	// Squashed says that the trunk has the branch's changes, though not its commits.
	Squashed bool
	// Ready says that it has a current receipt, and a branch that the trunk lacks.
	Ready bool
}

// Tasks inspects worktrees side by side. It leaves out the bare repository and
// scratch worktrees, and writes nothing.
func (f *Fleet) Tasks(ctx context.Context, worktrees []git.Worktree) ([]*Task, error) {
	var tasks []*Task
	var commits []git.ID
	for _, w := range worktrees {
		if !w.Bare && !IsScratch(w) {
			tasks, commits = append(tasks, &Task{Worktree: w}), append(commits, w.Commit)
		}
	}
	if f.Trunk.Tip != "" {
		standings, err := f.Project.Repo.Standings(ctx, f.Trunk.Tip, slices.DeleteFunc(commits, git.ID.IsZero))
		if err != nil {
			return nil, err
		}
		for _, task := range tasks {
			if standing := standings[task.Commit]; standing != nil {
				task.Standing = *standing
			}
		}
	}
	return tasks, parallel.Each(len(tasks), 2*runtime.GOMAXPROCS(0), func(i int) error {
		err := f.inspectTask(ctx, tasks[i])
		if err == nil || tasks[i].Admin == f.Project.Repo.Admin {
			return err
		}
		tasks[i].Problem = err // One broken worktree must not hide the others.
		return ctx.Err()
	})
}

func (f *Fleet) inspectTask(ctx context.Context, t *Task) (err error) {
	if !IsPresent(t.Worktree) {
		return nil
	}
	p := f.Project
	if t.Admin != p.Repo.Admin {
		var commit git.Commit
		if t.Commit != "" {
			if commit, err = p.Objects.Commit(ctx, t.Commit); err != nil {
				return err
			}
		}
		p, t.Problem = project.Load(ctx, p.Repo.In(t.Worktree, commit.Tree))
	}
	stored := receipt.Read(t.Admin, adminstate.GateReceipt)
	if t.Snapshot, err = plan.Scan(ctx, p, plan.ScanOptions{Base: t.Standing.Base, Receipt: stored, NamesOnly: true}); t.Snapshot == nil {
		return err
	} else if t.Problem == nil {
		t.Problem = err
	}
	isUnlanded := t.Standing.Ahead > 0 && t.Branch != f.Trunk.Name
	t.Squashed = isUnlanded && t.Standing.Behind > 0 && f.wasSquashed(ctx, t.Commit, t.Standing.Changed)
	t.Receipt, t.WhyStale = stored, t.Snapshot.WhyStale(stored)
	t.Ready = t.WhyStale == "" && isUnlanded && !t.Squashed && t.Branch != ""
	return nil
}

// wasSquashed asks for a trial merge only if the first changed file suggests it,
// since a merge for every task would be too slow.
func (f *Fleet) wasSquashed(ctx context.Context, head git.ID, changed []string) bool {
	if len(changed) == 0 || !f.Project.Objects.SameEntry(ctx, head, f.Trunk.Tip, changed[0]) {
		return false
	}
	landed, _ := f.IsLanded(ctx, head)
	return landed
}
