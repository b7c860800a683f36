package tasks

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// findRelatives sorts the commits that w has from other tasks into those that
// have landed, and those that it carries.
func (s *comparison) findRelatives(ctx context.Context, w *Work) (err error) {
	repo := s.Project.Repo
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
	if len(w.Borrowed()) == 0 || w.orderPlainStack() {
		return nil
	}
	w.Absorbed = slices.Compact(slices.Sorted(slices.Values(w.Absorbed)))
	if err := s.orderParts(ctx, w); err != nil {
		return err
	}
	if w.Base, err = merging.Start(ctx, repo, w.Standing.Base, w.Absorbed); err != nil {
		return err
	}
	w.OwnBase, err = merging.Start(ctx, repo, w.Base, w.Borrowed())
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
			fork, err := s.Project.Repo.MergeBase(ctx, w.Commit, parent.Commit)
			if err != nil {
				return err
			}
			tips = append(tips, fork)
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

// orderPlainStack does without Git for the usual stack, in which each task stands
// on the very tip of the one below. It reports whether w is the top of one.
func (w *Work) orderPlainStack() bool {
	if len(w.Absorbed) > 0 {
		return false
	}
	slices.SortStableFunc(w.Carried, func(a, b Part) int { return cmp.Compare(a.Of.Standing.Ahead, b.Of.Standing.Ahead) })
	top := w.Carried[len(w.Carried)-1].Of
	for _, part := range w.Carried {
		of := part.Of
		isReplaced := func(tip git.ID) bool { return !of.Standing.Own[tip] }
		if !slices.Contains(part.Tips, of.Commit) || slices.ContainsFunc(part.Tips, isReplaced) ||
			!top.Standing.Own[of.Commit] || of.Standing.Base != w.Standing.Base {
			return false
		}
	}
	for i, part := range w.Carried {
		w.Carried[i].Span = git.Span{From: w.Base, To: part.Of.Commit}
	}
	w.OwnBase = top.Commit
	return true
}

// orderParts finds the span of each part, leaves out those that have landed all
// the same, and puts parents first.
func (s *comparison) orderParts(ctx context.Context, w *Work) error {
	repo, depth := s.Project.Repo, map[*Work]int{}
	for i := range w.Carried {
		part := &w.Carried[i]
		newest, err := repo.Newest(ctx, part.Tips...)
		if err != nil {
			return err
		}
		for _, tip := range part.Tips {
			if slices.Contains(newest, tip) {
				part.Span.To = tip
			}
		}
		unlanded, err := repo.Log(ctx, part.Span.To, slices.Concat([]git.ID{s.Trunk.Tip}, w.Absorbed)...)
		if err != nil {
			return err
		}
		depth[part.Of] = len(unlanded)
		if part.Span.From, err = repo.MergeBase(ctx, s.Trunk.Tip, part.Span.To); err != nil || part.Span.From == "" {
			depth[part.Of] = 0
			continue
		}
		isOlder := func(commit git.ID) bool { older, _ := repo.Contains(ctx, part.Span.To, commit); return older }
		absorbed := slices.DeleteFunc(slices.Clone(w.Absorbed), func(commit git.ID) bool { return !isOlder(commit) })
		if part.Span.From, err = merging.Start(ctx, repo, part.Span.From, absorbed); err != nil {
			return err
		}
	}
	w.Carried = slices.DeleteFunc(w.Carried, func(part Part) bool { return depth[part.Of] == 0 })
	slices.SortStableFunc(w.Carried, func(a, b Part) int { return cmp.Compare(depth[a.Of], depth[b.Of]) })
	return ctx.Err()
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
