package tasks

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// Work is a worktree's commits, and how they stand to the trunk and to other tasks.
type Work struct {
	git.Worktree
	Standing git.Standing
	// Landed says that it had commits of its own, and that the trunk has their changes.
	Landed bool
	// UndoneBy is the commit that took that landing back, if one has.
	UndoneBy git.ID
	// Conflicts are the files in which it does not merge with the trunk.
	Conflicts []string
	// MergeMayDiffer says that its merge with the trunk may change more than Span does.
	MergeMayDiffer bool

	// Parent is the task that it was started from, while that has work to land.
	Parent *Work
	// Carried are the unlanded tasks whose commits it holds, parents first.
	Carried []Part
	// Absorbed are those of its commits that the trunk has under other names.
	Absorbed []git.ID
	// Base is where the changes that a landing would bring begin, and OwnBase
	// where those begin that are not carried.
	Base, OwnBase git.ID

	link *parentLink
	// followsUp is an earlier commit of it that has landed, if the later ones take part of that back.
	followsUp git.ID
	// trial is the plain merge with the trunk, if one was needed. It has no tree if the work is apart.
	trial *git.Trial
}

// A Part is what one task holds of another.
type Part struct {
	Of *Work
	// Tips are the other's commits that it took in. Span ends in the last.
	Tips []git.ID
	Span git.Span
}

// Span is the changes that a landing would bring.
func (w *Work) Span() git.Span { return git.Span{From: w.Base, To: w.Commit} }

// OwnSpan is Span without what is carried.
func (w *Work) OwnSpan() git.Span { return git.Span{From: w.OwnBase, To: w.Commit} }

// HasOwnCommits reports whether it has commits that neither the trunk nor another task has.
func (w *Work) HasOwnCommits() bool { return w.Standing.Ahead > 0 && w.OwnBase != w.Commit }

// Borrowed lists the commits with which other tasks' work ends.
func (w *Work) Borrowed() []git.ID {
	borrowed := slices.Clone(w.Absorbed)
	for _, part := range w.Carried {
		borrowed = append(borrowed, part.Tips...)
	}
	return borrowed
}

// CarriedBranches names the tasks that it carries.
func (w *Work) CarriedBranches() (branches []string) {
	for _, part := range w.Carried {
		branches = append(branches, part.Of.Branch)
	}
	return branches
}

// A comparison is the work that was asked about, and all that it builds on.
type comparison struct {
	*Fleet
	all      []*Work
	landings []journal.Entry
}

// CompareWithTrunk compares worktrees with the trunk, in a number of processes that does
// not grow with theirs. A branch with no worktree has an empty path. It writes nothing.
func (f *Fleet) CompareWithTrunk(ctx context.Context, worktrees []git.Worktree) ([]*Work, error) {
	s := &comparison{Fleet: f}
	asked, err := s.add(ctx, worktrees)
	if err != nil {
		return nil, err
	}
	return asked, s.complete(ctx, asked, func() error { return nil })
}

// add finds the standing of more worktrees.
func (s *comparison) add(ctx context.Context, worktrees []git.Worktree) (added []*Work, err error) {
	var commits []git.ID
	for _, w := range worktrees {
		added, commits = append(added, &Work{Worktree: w, link: readParent(w.Admin)}), append(commits, w.Commit)
	}
	s.all = append(s.all, added...)
	if commits = slices.DeleteFunc(commits, git.ID.IsZero); s.Trunk.Tip == "" || len(commits) == 0 {
		return added, nil
	}
	standings, err := s.Project.Repo.Standings(ctx, s.Trunk.Tip, commits)
	for _, w := range added {
		if standing := standings[w.Commit]; standing != nil {
			w.Standing, w.Base, w.OwnBase = *standing, standing.Base, standing.Base
		}
	}
	return added, err
}

// complete fills in all that follows from the standings. It calls next while the trial merges are cleared away.
func (s *comparison) complete(ctx context.Context, asked []*Work, next func() error) (err error) {
	if s.Trunk.Tip == "" {
		return next()
	}
	for added := asked; len(added) > 0; {
		relatives, err := s.unknownRelatives(ctx, added)
		if err == nil {
			added, err = s.add(ctx, relatives)
		}
		if err != nil {
			return err
		}
	}
	s.landings = journal.Read(s.Project.Repo.Admin)
	works := slices.DeleteFunc(slices.Clone(s.all), func(w *Work) bool { return w.Branch == s.Trunk.Name || w.Base == "" })
	var followed func() (struct{}, error)
	err = merging.WithoutWriting(s.Project.Repo, func(view *git.Repo) error {
		// What cannot be tried is not known to conflict or to have been squashed.
		_ = s.findLanded(ctx, view, s.Trunk.Tip, works)
		err := s.relate(ctx, works)
		_ = s.judgeMerges(ctx, view, asked)
		followed = parallel.Start(func() (struct{}, error) {
			if err != nil {
				return struct{}{}, err
			}
			return struct{}{}, next()
		})
		return nil
	})
	if err == nil {
		_, err = followed()
	} else if err = s.relate(ctx, works); err == nil { // There is no place for trial merges.
		err = next()
	}
	return cmp.Or(ctx.Err(), err)
}

// relate finds how the tasks stand to each other, and to earlier landings.
func (s *comparison) relate(ctx context.Context, works []*Work) error {
	for _, w := range works {
		if link := w.link; link != nil && link.LandedIn == "" && !link.Gone && s.onBranch(link.Branch) != nil {
			s.forgetGivenUp(ctx, link, s.onBranch(link.Branch).Commit)
		}
		// A child that stands on its parent's commit has had nothing to land.
		if w.Standing.Ahead == 0 || w.Landed && w.link != nil && slices.Contains(w.link.Commits, w.Commit) {
			w.Landed = s.madeCommits(ctx, w.Branch)
		}
		for _, landing := range s.landings {
			if w.Landed && landing.Brought(w.Commit) {
				w.UndoneBy = landing.UndoneBy
			}
		}
	}
	// Each writes only to its own work, and reads of the others only what is settled by now.
	return parallel.Each(len(works), runtime.GOMAXPROCS(0), func(i int) error { return s.findRelatives(ctx, works[i]) })
}

func (s *comparison) onBranch(branch string) *Work {
	if at := slices.IndexFunc(s.all, func(w *Work) bool { return w.Branch == branch }); at >= 0 {
		return s.all[at]
	}
	return nil
}

// unknownRelatives lists the parents of some work, and the tasks whose tips it holds.
func (s *comparison) unknownRelatives(ctx context.Context, works []*Work) (relatives []git.Worktree, err error) {
	isNew := func(branch string) bool {
		return branch != "" && s.onBranch(branch) == nil && !slices.ContainsFunc(relatives, func(w git.Worktree) bool { return w.Branch == branch })
	}
	for _, w := range works {
		parent := ""
		if w.link != nil && !w.link.Gone {
			parent = w.link.Branch
		}
		for _, other := range s.All {
			if (other.Branch == parent || w.Standing.Own[other.Commit]) && isNew(other.Branch) {
				relatives = append(relatives, other)
			}
		}
		if !isNew(parent) {
			continue
		}
		// The parent has no worktree, or is being rebased in it.
		refs, err := s.Project.Objects.Refs(ctx, git.BranchRefs+parent)
		if err != nil {
			return nil, err
		}
		if tip := refs[git.BranchRefs+parent].ID; tip != "" {
			relatives = append(relatives, git.Worktree{Branch: parent, Commit: tip})
		}
	}
	return relatives, nil
}

// PlainConflicts are the files in which a forge, which knows nothing of stacks
// or pins, would find that it does not merge.
func (w *Work) PlainConflicts() []string {
	if w.trial == nil || w.Landed {
		return nil
	}
	return git.ConflictPaths(w.trial.Conflicts)
}
