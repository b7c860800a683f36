package tasks

import (
	"context"
	"slices"
	"sync"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// Work is a worktree's commits, and how they stand to the trunk and to other tasks.
type Work struct {
	git.Worktree
	Standing git.Standing
	// All is what a landing would bring, and Own is that without what it carries.
	All, Own Piece
	// Parent is the task that it was started from, while that has work to land.
	Parent *Work
	// Carried are the unlanded tasks whose commits it holds, parents first.
	Carried []Part
	// LeftOut are the commits below its start that have not landed, and that do not land with it.
	LeftOut []LeftOut
	// Unclear says why its own work is not known. Nothing lands until that is settled.
	Unclear error

	// Landed says that it had commits of its own, and that the trunk has their changes.
	Landed bool
	// UndoneBy is the commit that took back the landing of this very commit, if one has.
	UndoneBy git.ID
	// RevertedIn is a commit with which the trunk had its changes, if the trunk has none of them now.
	RevertedIn git.ID
	// Conflicts are the files in which it does not merge with the trunk.
	Conflicts []string
	// MergeMayDiffer says that its merge with the trunk may change more than its span does.
	MergeMayDiffer bool

	in     *comparison
	record *taskRecord
	branch *branch
	// parent is the branch of the recorded parent, if that is still there.
	parent *branch
	// verdicts has one for each commit that the trunk lacks. shed are those that an update has left behind.
	verdicts map[git.ID]verdict
	shed     git.Set
	// sheds has those updates, by their merge commits.
	sheds map[git.ID]shed
	// plainConflicts are Conflicts, with those between pins.
	plainConflicts []string
	// changesNothing says that a landing would leave the trunk's content as it is.
	changesNothing bool
}

// A Part is what one task holds of another.
type Part struct {
	Of *Work
	Piece
}

// A LeftOut is commits of another branch, oldest first.
type LeftOut struct {
	Branch  string
	Commits []git.ID
}

// HasOwnWork reports whether it has something to land that is not another task's.
func (w *Work) HasOwnWork() bool { return !w.Own.IsEmpty() }

// HoldsOthers reports whether its history has commits that neither the trunk has nor a landing would bring.
func (w *Work) HoldsOthers() bool { return len(w.All.Commits) < w.Standing.Ahead }

// StandsAlone reports whether its work is all that differs from its merge base, and is its own.
func (w *Work) StandsAlone() bool { return w.All.IsPlain && len(w.Carried) == 0 }

// CarriedBranches names the tasks that it carries.
func (w *Work) CarriedBranches() (branches []string) {
	for _, part := range w.Carried {
		branches = appendNew(branches, part.Of.Branch)
	}
	return branches
}

// PlainConflicts are the files in which a forge, which knows nothing of pins, would find that it does not merge.
func (w *Work) PlainConflicts() []string { return w.plainConflicts }

// CompareWithTrunk compares worktrees with the trunk, in a number of processes that does
// not grow with theirs. A branch with no worktree has an empty path. It writes nothing.
func (f *Fleet) CompareWithTrunk(ctx context.Context, worktrees []git.Worktree) ([]*Work, error) {
	s, err := f.compare(ctx, f.Trunk.Tip, worktrees)
	if err != nil {
		return nil, err
	}
	return s.asked, s.complete(ctx, func() error { return nil })
}

// complete fills in all that follows from the history. It calls next while the trial merges are cleared away.
func (s *comparison) complete(ctx context.Context, next func() error) error {
	if s.graph == nil {
		return next()
	}
	s.settle()
	if err := s.fillChanged(ctx); err != nil {
		return err
	}
	var followed func() (struct{}, error)
	finish := func(unknown error) {
		s.conclude(unknown)
		followed = parallel.Start(func() (struct{}, error) { return struct{}{}, next() })
	}
	if !s.needsMerges() {
		finish(nil)
	} else if err := merging.WithoutWriting(s.Project.Repo, func(view *git.Repo) error {
		unknown := s.findArrivals(ctx, view)
		_ = s.judgeMerges(ctx, view) // What cannot be tried is not known to conflict.
		finish(unknown)
		return nil
	}); err != nil {
		finish(err)
	}
	if _, err := followed(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *comparison) fillChanged(ctx context.Context) error {
	standings := map[git.ID]*git.Standing{}
	for _, w := range s.tasks {
		standings[w.Commit] = &git.Standing{Base: w.Standing.Base, HasSeveralBases: w.Standing.HasSeveralBases}
	}
	err := s.Project.Repo.FillChanged(ctx, s.graph.Trunk, standings)
	for _, w := range s.tasks {
		w.Standing.Changed, w.Standing.IsApart = standings[w.Commit].Changed, standings[w.Commit].IsApart
	}
	return err
}

// conclude decides what has landed. unknown is why the trunk could not be searched for the tasks' changes.
func (s *comparison) conclude(unknown error) {
	for _, w := range s.tasks {
		if unknown != nil && w.mayHaveArrived() {
			w.Unclear = unknown
		}
		if !w.needsTrial() && len(w.Standing.Changed) == 0 {
			w.changesNothing = true
		}
		w.Landed = w.hasLanded()
	}
	for _, w := range s.tasks {
		parent := w.recordedParent()
		if parent == nil {
			continue
		}
		if parent.hasWorkToLand() && !w.hasOvertaken(parent) {
			w.Parent = parent
		}
	}
	for _, w := range s.tasks {
		w.breakCycle()
	}
}

// recordedParent is also a parent that had landed, if w carries it again since that was undone.
func (w *Work) recordedParent() *Work {
	if w.parent != nil {
		return w.parent.work
	}
	for _, part := range w.Carried {
		if w.record.LandedIn != "" && slices.ContainsFunc(w.record.Commits, part.Of.branch.log.Has) {
			if part.Of.Branch == w.record.Branch || part.Of.branch.made[w.record.Commits[0]] {
				return part.Of
			}
		}
	}
	return nil
}

func (w *Work) hasWorkToLand() bool {
	if w.Landed || w.UndoneBy != "" {
		return false
	}
	return !w.All.IsEmpty()
}

// hasOvertaken reports whether w has landed, and its parent has not taken that in. w then follows the trunk.
func (w *Work) hasOvertaken(parent *Work) bool {
	inParent := sync.OnceValue(func() git.Set { return w.in.graph.History(parent.Commit) })
	return slices.ContainsFunc(w.in.landings, func(l *landing) bool {
		stands := l.undoneBy == "" && w.owns(l)
		return stands && !inParent()[l.onTrunk.To]
	})
}

// breakCycle ends a chain of parents that comes back to w, as it can after branches were switched or renamed.
func (w *Work) breakCycle() {
	above := w.Parent
	for range len(w.in.tasks) {
		if above == nil {
			return
		}
		if above == w {
			w.Parent = nil
			return
		}
		above = above.Parent
	}
}
