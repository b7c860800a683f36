package tasks

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
)

// IsLanded reports whether nothing of a worktree's commit is left to land. It is so if the trunk
// has taken its changes, by a merge, a squash or a rebase, whatever it has done to those lines since.
func (f *Fleet) IsLanded(ctx context.Context, w git.Worktree) (bool, error) {
	for _, tip := range slices.Compact([]git.ID{f.Trunk.Local, f.Trunk.Upstream.ID}) {
		if tip == "" {
			continue
		}
		s, err := f.compare(ctx, tip, []git.Worktree{w})
		if err == nil {
			err = s.complete(ctx, func() error { return nil })
		}
		if err != nil {
			return false, err
		}
		if s.asked[0].hasNothingToLose() {
			return true, nil
		}
	}
	return false, nil
}

func (w *Work) hasNothingToLose() bool {
	switch {
	case w.Standing.Base == "":
		return false
	case w.Branch == w.in.Trunk.Name:
		return w.Standing.Ahead == 0
	case w.Unclear != nil && w.Standing.Ahead > 0:
		return false
	}
	return w.All.IsEmpty() || w.changesNothing
}

// hasLanded tells a task whose work has landed from one that has not begun.
func (w *Work) hasLanded() bool {
	if w.Unclear != nil || !w.hasNothingToLose() {
		return false
	}
	if w.Standing.Ahead == 0 {
		return madeCommits(w.branch.log)
	}
	for commit, v := range w.verdicts {
		if hasLanded := v.fate == landed || w.shed[commit]; hasLanded && v.from == "" {
			return true
		}
	}
	// Commits that come to nothing have not landed just because the trunk lacks none of their changes.
	own := w.Own.Span()
	return w.HasOwnWork() && w.in.treeOf(own.From) != w.in.treeOf(own.To)
}

// madeCommits reports whether a branch holds commits that were made on it.
func madeCommits(log git.Reflog) bool {
	for _, move := range log {
		switch move.Kind {
		case git.Committed, git.Amended:
			return true
		case git.Reset, git.Created:
			return false
		}
	}
	return false
}
