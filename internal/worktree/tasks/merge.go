package tasks

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// NeedsMerge reports whether a landing may change other things than Span says,
// as when the trunk has renamed a file, or there are two merge bases.
func (w *Work) NeedsMerge() bool {
	return w.Base != "" && w.Base != w.Commit && !w.Landed && (w.Standing.Behind > 0 || len(w.Borrowed()) > 0)
}

// MergedSpans are Span and OwnSpan as a merge into trunk makes them, in commits
// that are written to view. Where that conflicts, they are as they were.
func (w *Work) MergedSpans(ctx context.Context, view *git.Repo, trunk git.ID) (all, own git.Span, err error) {
	all, own = w.Span(), w.OwnSpan()
	if !w.NeedsMerge() {
		return all, own, nil
	}
	merged, err := mergeCommit(ctx, view, trunk, w.Commit, w.Absorbed)
	if err != nil || merged == "" {
		return all, own, err
	}
	all = git.Span{From: trunk, To: merged}
	onto, absorbed := trunk, slices.Clone(w.Absorbed)
	for _, part := range w.Carried {
		if onto, err = mergeCommit(ctx, view, onto, part.Span.To, absorbed); err != nil || onto == "" {
			return all, own, err
		}
		absorbed = append(absorbed, part.Tips...)
	}
	return all, git.Span{From: onto, To: merged}, nil
}

// mergeCommit returns "" for a merge that conflicts.
func mergeCommit(ctx context.Context, view *git.Repo, ours, theirs git.ID, absorbed []git.ID) (git.ID, error) {
	merged, err := merging.Merge(ctx, view, ours, theirs, absorbed)
	if err != nil || len(merged.Conflicts) > 0 {
		return "", err
	}
	return view.Graft(ctx, merged.Tree, ours, theirs)
}

// judgeMerges finds the conflicts of each work, and whether its merge may differ from its own diff.
func (s *comparison) judgeMerges(ctx context.Context, view *git.Repo, works []*Work) error {
	var clean []*Work
	var trees []git.ID
	for _, w := range works {
		if w.trial == nil || w.Landed || s.isApart(ctx, w) {
			continue
		}
		merged, err := s.tryMerge(ctx, view, w)
		w.Conflicts, w.MergeMayDiffer = merged.Conflicts, true
		hasOneStart := !w.Standing.HasSeveralBases && (len(w.Absorbed) == 0 || w.Base != w.Standing.Base)
		if err == nil && len(w.Conflicts) == 0 && hasOneStart {
			clean, trees = append(clean, w), append(trees, merged.Tree)
		}
	}
	if len(clean) == 0 {
		return nil
	}
	tip, err := s.Project.Objects.Commit(ctx, s.Trunk.Tip)
	if err != nil {
		return err
	}
	// Where the trunk has renamed a file or a folder, the merge changes a path that the branch did not.
	changed, err := view.PathsChangedIn(ctx, tip.Tree, trees)
	for i, paths := range changed {
		own := slices.Sorted(slices.Values(clean[i].Standing.Changed))
		clean[i].MergeMayDiffer = slices.ContainsFunc(paths, func(path string) bool { _, found := slices.BinarySearch(own, path); return !found })
	}
	return err
}

// isApart counts a child's changes from the parent's commit that has landed.
func (s *comparison) isApart(ctx context.Context, w *Work) bool {
	if len(w.Absorbed) == 0 {
		return w.Standing.IsApart
	}
	return w.Base != w.Standing.Base && !w.Standing.HasSeveralBases && s.Project.Repo.AreApart(ctx, w.Base, s.Trunk.Tip, w.Commit)
}

// tryMerge asks for another merge only where the plain one may be wrong.
func (s *comparison) tryMerge(ctx context.Context, view *git.Repo, w *Work) (merging.Result, error) {
	if len(w.Absorbed) > 0 {
		return merging.Merge(ctx, view, s.Trunk.Tip, w.Commit, w.Absorbed)
	}
	conflicts, err := merging.Unsettled(ctx, view, s.Trunk.Tip, w.trial.Conflicts)
	return merging.Result{Tree: w.trial.Tree, Conflicts: conflicts}, err
}
