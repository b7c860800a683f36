package tasks

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// NeedsMerge reports whether a landing may change other things than the spans of its pieces say,
// as when the trunk has renamed a file, or a piece begins at more than one commit.
func (w *Work) NeedsMerge() bool {
	if w.Landed || w.All.IsEmpty() {
		return false
	}
	if w.Own.Start.Plain() == "" || w.CarriesCorrections() {
		return true
	}
	return w.All.Start.Plain() != w.in.graph.Trunk
}

// MergedSpans are the changes of All and of Own as a landing makes them, in commits that are written
// to view. Where that conflicts, they are as the branch has them.
func (w *Work) MergedSpans(ctx context.Context, view *git.Repo) (all, own git.Span, err error) {
	all, own = w.All.Span(), w.Own.Span()
	if !w.NeedsMerge() {
		return all, own, nil
	}
	if w.CarriesCorrections() {
		return w.mergedOneByOne(ctx, view)
	}
	if all.From, err = w.All.Start.Commit(ctx, view); err != nil {
		return all, own, err
	}
	own.From = all.From
	if len(w.Carried) > 0 {
		if own.From, err = w.Own.Start.Commit(ctx, view); err != nil {
			return all, own, err
		}
	}
	trunk := w.in.graph.Trunk
	merged, err := landedAs(ctx, view, merging.Pick{Onto: trunk, Span: all, IsPlain: w.All.IsPlain})
	if err != nil || merged == "" {
		return all, own, err
	}
	if len(w.Carried) == 0 {
		all = git.Span{From: trunk, To: merged}
		return all, all, nil
	}
	parents, err := landedAs(ctx, view, merging.Pick{Onto: trunk, Span: git.Span{From: all.From, To: own.From}})
	if parents != "" {
		own = git.Span{From: parents, To: merged}
	}
	return git.Span{From: trunk, To: merged}, own, err
}

func (w *Work) mergedOneByOne(ctx context.Context, view *git.Repo) (all, own git.Span, err error) {
	trunk := w.in.graph.Trunk
	own.To = trunk
	for _, part := range append(slices.Clone(w.Carried), Part{Of: w, Piece: w.Own}) {
		start, err := part.Start.Commit(ctx, view)
		if err != nil {
			return all, own, err
		}
		own.From = own.To
		own.To, err = landedAs(ctx, view, merging.Pick{Onto: own.From, Span: git.Span{From: start, To: part.Tip}})
		if err != nil || own.To == "" {
			return w.All.Span(), w.Own.Span(), err
		}
	}
	return git.Span{From: trunk, To: own.To}, own, nil
}

// landedAs returns "" for a pick that conflicts.
func landedAs(ctx context.Context, view *git.Repo, pick merging.Pick) (git.ID, error) {
	merged, err := pick.Apply(ctx, view)
	if err != nil || len(merged.Conflicts) > 0 {
		return "", err
	}
	return merging.AsCommit(ctx, view, merged.Tree, pick.Onto)
}

// needsTrial is false where the merge with the trunk is known without trying it.
func (w *Work) needsTrial() bool {
	switch {
	case w.All.IsEmpty():
		return false
	case !w.All.IsPlain || w.Standing.HasSeveralBases:
		return true
	case w.Standing.Behind == 0 || len(w.Standing.Changed) == 0:
		return false
	}
	return !w.Standing.IsApart
}

func (s *comparison) needsMerges() bool {
	return slices.ContainsFunc(s.tasks, func(w *Work) bool { return w.needsTrial() || w.mayHaveArrived() })
}

// judgeMerges finds the conflicts of each task, and whether its merge differs from its own diff.
func (s *comparison) judgeMerges(ctx context.Context, view *git.Repo) error {
	var tried, clean []*Work
	var picks []merging.Pick
	for _, w := range s.tasks {
		if !w.needsTrial() {
			continue
		}
		w.MergeMayDiffer = true
		pick, err := w.All.Pick(ctx, view, s.graph.Trunk)
		if err != nil {
			return err
		}
		tried, picks = append(tried, w), append(picks, pick)
	}
	trials, err := merging.Try(ctx, view, picks...)
	if err != nil || len(trials) == 0 {
		return err
	}
	tip, err := s.Project.Objects.Commit(ctx, s.graph.Trunk)
	if err != nil {
		return err
	}
	var trees []git.ID
	for i, w := range tried {
		w.plainConflicts = git.ConflictPaths(trials[i].Conflicts)
		w.changesNothing = trials[i].Is(tip.Tree)
		if w.Conflicts, err = merging.Unsettled(ctx, view, s.graph.Trunk, trials[i].Conflicts); err != nil {
			return err
		}
		if len(w.Conflicts) == 0 && w.All.Start.Plain() != "" {
			clean, trees = append(clean, w), append(trees, trials[i].Tree)
		}
	}
	if len(clean) == 0 {
		return nil
	}
	// Where the trunk has renamed a file or a folder, the merge changes a path that the branch did not.
	changed, err := view.PathsChangedIn(ctx, tip.Tree, trees)
	for i, paths := range changed {
		own := slices.Sorted(slices.Values(clean[i].Standing.Changed))
		clean[i].MergeMayDiffer = slices.ContainsFunc(paths, func(path string) bool {
			_, found := slices.BinarySearch(own, path)
			return !found
		})
	}
	return err
}
