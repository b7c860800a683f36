package tasks

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// findRelatives sorts the commits that w has from other tasks into those that
// have landed, and those that it carries.
func (s *comparison) findRelatives(ctx context.Context, w *Work) (err error) {
	for _, landing := range s.landings {
		// A task whose own landing was undone may land anew.
		isTakenBack := landing.UndoneBy != "" && landing.Branch == w.Branch
		if w.Standing.Own[landing.Head] && !isTakenBack && s.TrunkHas(ctx, landing.Commit) {
			w.Absorbed = append(w.Absorbed, landing.Head)
		}
	}
	for _, other := range s.all {
		w.addCarried(nil, true, other.followsUp)
	}
	if err := s.followParents(ctx, w, w); err != nil {
		return err
	}
	// A stack that was made with plain Git shows only in its commits.
	for _, other := range s.all {
		if other.Commit == w.Commit || !w.Standing.Own[other.Commit] || other.Branch == s.Trunk.Name || !s.madeCommits(ctx, other.Branch) {
			continue
		}
		w.addCarried(other, other.Landed, other.Commit)
		if err := s.followParents(ctx, w, other); err != nil {
			return err
		}
	}
	if len(w.Borrowed()) == 0 {
		return nil
	}
	w.Absorbed = slices.Compact(slices.Sorted(slices.Values(w.Absorbed)))
	if err := s.orderParts(ctx, w); err != nil {
		return err
	}
	if w.Base, err = s.start(ctx, w, w.Standing.Base, w.Absorbed); err != nil {
		return err
	}
	w.OwnBase, err = s.start(ctx, w, w.Base, w.Borrowed())
	return err
}

// followParents goes up from child, and notes what w has of each task on the way.
func (s *comparison) followParents(ctx context.Context, w, child *Work) error {
	for seen := map[*Work]bool{w: true}; child.link != nil; {
		link, parent := child.link, s.onBranch(child.link.Branch)
		tips := slices.Clone(link.Commits)
		switch {
		case link.LandedIn != "" && s.TrunkHas(ctx, link.LandedIn):
			w.addCarried(nil, true, tips...)
			return nil
		case parent == nil || link.Gone:
			// With the branch gone, only what the trunk is seen to have is left out.
			tips = slices.DeleteFunc(tips, func(tip git.ID) bool { return !w.Standing.Own[tip] })
			if len(tips) == 0 {
				return nil
			}
			landed, err := s.IsLanded(ctx, tips[len(tips)-1])
			if landed {
				w.addCarried(nil, true, tips...)
			}
			return err
		case seen[parent]:
			return nil
		}
		// The child may have merged more of its parent by hand.
		if !slices.Contains(tips, parent.Commit) && !parent.Standing.Own[child.Commit] {
			tips = append(tips, w.lastInCommon(parent)...)
		}
		if w.addCarried(parent, parent.Landed, tips...); parent.Landed {
			return nil
		}
		if child == w && parent.Standing.Ahead > 0 {
			w.Parent = parent
		}
		child, seen[parent] = parent, true
	}
	return nil
}

// addCarried notes that w holds some tips of another task.
func (w *Work) addCarried(of *Work, landed bool, tips ...git.ID) {
	tips = slices.DeleteFunc(slices.Clone(tips), func(tip git.ID) bool { return !w.Standing.Own[tip] })
	at := slices.IndexFunc(w.Carried, func(part Part) bool { return part.Of == of })
	switch {
	case landed:
		w.Absorbed = append(w.Absorbed, tips...)
	case at >= 0:
		w.Carried[at].Tips = append(w.Carried[at].Tips, tips...)
	case len(tips) > 0:
		w.Carried = append(w.Carried, Part{Of: of, Tips: tips})
	}
}

// lastInCommon returns the newest of the unlanded commits that both have.
func (w *Work) lastInCommon(other *Work) []git.ID {
	common := slices.DeleteFunc(slices.Sorted(maps.Keys(w.Standing.Own)), func(commit git.ID) bool { return !other.Standing.Own[commit] })
	return w.Standing.Unlanded.Newest(common)
}

// orderParts finds the span of each part, leaves out those that have landed all
// the same, and puts parents first.
func (s *comparison) orderParts(ctx context.Context, w *Work) (err error) {
	unlanded, depth := w.Standing.Unlanded, map[*Work]int{}
	landed, _ := unlanded.Walk(w.Absorbed...)
	for i := range w.Carried {
		part := &w.Carried[i]
		newest := unlanded.Newest(part.Tips)
		part.Span.To = newest[len(newest)-1]
		own, boundary := unlanded.Walk(part.Span.To)
		if len(boundary) == 0 {
			continue // It shares no history with the trunk.
		}
		for commit := range own {
			if !landed[commit] {
				depth[part.Of]++
			}
		}
		if part.Span.From = boundary[0]; len(boundary) > 1 {
			if part.Span.From, err = s.Project.Repo.MergeBase(ctx, s.Trunk.Tip, part.Span.To); err != nil {
				return err
			}
		}
		absorbed := slices.DeleteFunc(slices.Clone(w.Absorbed), func(commit git.ID) bool { return !own[commit] })
		if part.Span.From, err = s.start(ctx, w, part.Span.From, absorbed); err != nil {
			return err
		}
	}
	w.Carried = slices.DeleteFunc(w.Carried, func(part Part) bool { return depth[part.Of] == 0 })
	slices.SortStableFunc(w.Carried, func(a, b Part) int { return cmp.Compare(depth[a.Of], depth[b.Of]) })
	return nil
}

// start is merging.Start for some of w's own commits. It asks Git only if the newest of them does not plainly rest on base.
func (s *comparison) start(ctx context.Context, w *Work, base git.ID, commits []git.ID) (git.ID, error) {
	if newest := slices.Compact(w.Standing.Unlanded.Newest(commits)); len(newest) == 1 {
		if own, boundary := w.Standing.Unlanded.Walk(newest[0]); own[base] || slices.Contains(boundary, base) {
			return newest[0], nil
		}
	}
	return merging.Start(ctx, s.Project.Repo, base, commits)
}

// ParentsFirst reorders items so that each comes after those whose work it
// carries, and otherwise keeps their order.
func ParentsFirst[T comparable](items []T, workOf func(T) *Work) (ordered []T) {
	seen := map[T]bool{}
	var place func(item T)
	place = func(item T) {
		if seen[item] {
			return
		}
		seen[item] = true
		for _, branch := range workOf(item).CarriedBranches() {
			if at := slices.IndexFunc(items, func(other T) bool { return workOf(other).Branch == branch }); at >= 0 {
				place(items[at])
			}
		}
		ordered = append(ordered, item)
	}
	for _, item := range items {
		place(item)
	}
	return ordered
}
