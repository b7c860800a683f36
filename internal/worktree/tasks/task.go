package tasks

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Task is a worktree, and how it stands to the trunk and to the gate.
type Task struct {
	*Work
	// Snapshot is nil if the folder is gone, or could not be read.
	Snapshot *view.Checkout
	// Problem is why the worktree or its config could not be read.
	Problem error
	// Receipt is the worktree's, if it has one. WhyStale is "" if that is current.
	Receipt  *receipt.Receipt
	WhyStale string
	// Ready says that it has a current receipt, and a branch that the trunk lacks.
	Ready bool
}

// Tasks inspects worktrees side by side. It leaves out the bare repository and
// scratch worktrees, and writes nothing.
func (f *Fleet) Tasks(ctx context.Context, worktrees []git.Worktree) ([]*Task, error) {
	return f.TasksAnd(ctx, worktrees, func([]*Work) error { return nil })
}

// TasksAnd is Tasks, and calls readMore with their commits' work while the files are still being scanned.
func (f *Fleet) TasksAnd(ctx context.Context, worktrees []git.Worktree, readMore func([]*Work) error) ([]*Task, error) {
	worktrees = slices.DeleteFunc(slices.Clone(worktrees), func(w git.Worktree) bool { return w.Bare || IsScratch(w) })
	s, err := f.compare(ctx, f.Trunk.Tip, worktrees)
	if err != nil {
		return nil, err
	}
	works := s.asked
	compared := parallel.Start(func() (struct{}, error) {
		return struct{}{}, s.complete(ctx, func() error { return readMore(works) })
	})
	found, memo := make([]*Task, len(works)), digests.Open(f.Project.Repo.Admin)
	// The comparison is a chain of Git commands, and none should wait for the scans to yield.
	parallel.MakeRoom(2 * parallel.CoreCount())
	err = parallel.Each(len(found), parallel.CoreCount(), func(i int) error {
		found[i] = &Task{Work: works[i]}
		err := f.inspectTask(ctx, found[i], memo)
		if err == nil || found[i].Admin == f.Project.Repo.Admin {
			return err
		}
		found[i].Problem = err // One broken worktree must not hide the others.
		return ctx.Err()
	})
	if _, compareErr := compared(); cmp.Or(err, compareErr) != nil {
		return nil, cmp.Or(err, compareErr)
	}
	for _, t := range found {
		hasReceipt := t.Snapshot != nil && t.WhyStale == ""
		hasWork := t.HasOwnWork() && t.hasWorkToLand()
		if t.Branch != "" {
			t.Ready = hasReceipt && hasWork
		}
	}
	return found, nil
}

func (f *Fleet) inspectTask(ctx context.Context, t *Task, memo *digests.Memo) (err error) {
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
	options := view.ScanOptions{Base: t.Standing.Base, Receipt: stored, NamesOnly: true, Digests: memo}
	if t.Snapshot, err = view.Scan(ctx, p, options); t.Snapshot == nil {
		return err
	} else if t.Problem == nil {
		t.Problem = err
	}
	t.Receipt, t.WhyStale = stored, plan.WhyStale(ctx, t.Snapshot, stored, plan.OfTheGate())
	return nil
}
