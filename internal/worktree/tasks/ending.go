package tasks

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
)

// RecordEnd tells the worktrees that hold commits of a task's branch what has become of those,
// before the branch and its log go. landedIn is a commit of the trunk, or "" for a task that is dropped.
func (f *Fleet) RecordEnd(ctx context.Context, task git.Worktree, landedIn git.ID) error {
	others := slices.DeleteFunc(slices.Clone(f.All), func(w git.Worktree) bool {
		isNoTask := IsScratch(w) || w.Branch == f.Trunk.Name
		if isNoTask || w.Commit == "" {
			return true
		}
		return w.Branch == task.Branch
	})
	if len(others) == 0 {
		return nil
	}
	s, err := f.compare(ctx, f.Trunk.Tip, append(others, task))
	if err != nil || s.graph == nil {
		return err
	}
	s.settle()
	ending := s.asked[len(others)]
	for _, w := range s.asked[:len(others)] {
		if !w.noteEnd(ending, landedIn) {
			continue
		}
		if err := w.record.save(w.Admin); err != nil {
			return err
		}
	}
	return nil
}

// noteEnd reports whether it changed the record.
func (w *Work) noteEnd(ending *Work, landedIn git.ID) (changed bool) {
	r := w.record
	if w.parent == ending.branch {
		r.Branch, r.LandedIn, r.Gone, changed = ending.Branch, landedIn, landedIn == "", true
	}
	for _, commit := range w.in.graph.InOrder(w.Standing.Unlanded) {
		v := w.verdicts[commit]
		switch {
		case v.via != ending.branch && v.of != ending:
			continue
		case w.in.taken[commit] != nil:
			continue // The journal knows.
		case v.of == ending && landedIn != "":
			v.fate = landed
		case v.of == ending:
			v.fate = withdrawn
		case v.fate.lands():
			continue
		}
		at := slices.IndexFunc(r.Ended, func(end ended) bool { return end.Branch == v.from && end.Fate == v.fate })
		if at < 0 {
			at, r.Ended = len(r.Ended), append(r.Ended, ended{Branch: v.from, Fate: v.fate})
		}
		r.Ended[at].Commits, changed = append(r.Ended[at].Commits, commit), true
	}
	return changed
}

// RecordLanding has the children of a branch that stays follow the trunk from now on.
// A child that is not told still has the journal.
func (f *Fleet) RecordLanding(branch string, landedIn git.ID) {
	for _, w := range f.All {
		if r := readRecord(w.Admin); r.hasParent() && r.Branch == branch {
			r.LandedIn = landedIn
			_ = r.save(w.Admin)
		}
	}
}
