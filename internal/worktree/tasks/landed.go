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

// mostTouches counts the newest commits, of those that change a file of any
// task, that are searched for the tasks' changes.
const mostTouches = 5000

// IsLanded reports whether the trunk has taken a commit's changes: by a merge,
// a squash or a rebase, and whatever it has done to those lines since.
func (f *Fleet) IsLanded(ctx context.Context, commit git.ID) (bool, error) {
	repo := f.Project.Repo
	s := &comparison{Fleet: f, landings: journal.Read(repo.Admin)}
	for _, tip := range slices.Compact([]git.ID{f.Trunk.Local, f.Trunk.Upstream.ID}) {
		if tip == "" {
			continue
		}
		standings, err := repo.Standings(ctx, tip, []git.ID{commit})
		if err != nil {
			return false, err
		}
		w := &Work{Worktree: git.Worktree{Commit: commit}, Standing: *standings[commit]}
		if w.Standing.Base == "" {
			continue
		}
		if len(w.Standing.Changed) == 0 && !w.mayHaveLanded() {
			return true, nil
		}
		err = merging.WithoutWriting(repo, func(view *git.Repo) error { return s.findLanded(ctx, view, tip, []*Work{w}) })
		if landed := w.Landed || len(w.Standing.Changed) == 0 && w.followsUp == ""; err != nil || landed {
			return landed && err == nil, err
		}
	}
	return false, nil
}

// findLanded marks the work whose changes tip has under other commits. That is
// so if merging it into tip, or into a commit on the way there, changes nothing.
func (s *comparison) findLanded(ctx context.Context, view *git.Repo, tip git.ID, works []*Work) error {
	var open []*Work
	for _, w := range works {
		if !w.mayHaveLanded() {
			continue
		}
		isItsLanding := func(landing journal.Entry) bool { return landing.Head == w.Commit && s.TrunkHas(ctx, landing.Commit) }
		if w.Landed = slices.ContainsFunc(s.landings, isItsLanding); !w.Landed {
			open = append(open, w)
		}
	}
	if len(open) == 0 {
		return nil
	}
	whollyTouched := parallel.Start(func() ([]*Work, error) { return touchedThroughout(ctx, view, tip, open) })
	err := s.tryPlainMerges(ctx, view, tip, open)
	touched, unknown := whollyTouched()
	if err != nil {
		return err
	}
	err = cmp.Or(unknown, findLandedEarlier(ctx, view, tip, slices.DeleteFunc(touched, func(w *Work) bool { return w.Landed })))
	for _, w := range open {
		if w.Landed && w.Standing.Ahead > 1 {
			followsUp, anyArrived, unknown := findFollowUp(ctx, view, tip, w)
			w.followsUp, err = followsUp, cmp.Or(err, unknown)
			w.Landed = followsUp == "" && unknown == nil && (anyArrived || len(w.Standing.Changed) > 0)
		}
	}
	return err
}

// tryPlainMerges gives each work its trial, and marks those whose merge changes nothing.
func (s *comparison) tryPlainMerges(ctx context.Context, view *git.Repo, tip git.ID, works []*Work) error {
	var tried []*Work
	var pairs []git.Pair
	for _, w := range works {
		if w.Standing.IsApart {
			w.trial = &git.Trial{}
		} else {
			tried, pairs = append(tried, w), append(pairs, git.Pair{Ours: tip, Theirs: w.Commit})
		}
	}
	trials, err := view.TryMerges(ctx, pairs...)
	if err != nil || len(trials) == 0 {
		return err
	}
	described, err := s.Project.Objects.Commit(ctx, tip)
	if err != nil {
		return err
	}
	for i, w := range tried {
		w.trial, w.Landed = &trials[i], changesNothing(trials[i], described.Tree)
	}
	return nil
}

// mayHaveLanded is also true of commits that come to nothing, since the first of them may have landed alone.
func (w *Work) mayHaveLanded() bool {
	return w.Standing.Behind > 0 && (len(w.Standing.Changed) > 0 || w.Standing.Ahead > 1)
}

func changesNothing(trial git.Trial, tree git.ID) bool {
	return len(trial.Conflicts) == 0 && trial.Tree == tree
}

// touchedThroughout returns the work of which the trunk has touched every file. Only
// for that is the history searched, since a merge for each commit and task would be too slow.
func touchedThroughout(ctx context.Context, view *git.Repo, tip git.ID, works []*Work) ([]*Work, error) {
	var paths []string
	for _, w := range works {
		paths = append(paths, w.Standing.Changed...)
	}
	oldest := slices.MaxFunc(works, func(a, b *Work) int { return a.Standing.Behind - b.Standing.Behind })
	touched, err := view.TouchedPaths(ctx, git.Span{From: oldest.Standing.Base, To: tip}, paths, mostTouches)
	isUntouched := func(path string) bool { return !touched[path] }
	return slices.DeleteFunc(slices.Clone(works), func(w *Work) bool { return slices.ContainsFunc(w.Standing.Changed, isUntouched) }), err
}

// findLandedEarlier marks the work whose merge into some commit on the way to tip changes nothing.
func findLandedEarlier(ctx context.Context, view *git.Repo, tip git.ID, works []*Work) error {
	touching := make([][]git.LogEntry, len(works))
	err := parallel.Each(len(works), runtime.GOMAXPROCS(0), func(i int) (err error) {
		touching[i], err = view.Touching(ctx, git.Span{From: works[i].Standing.Base, To: tip}, works[i].Standing.Changed)
		return err
	})
	if err != nil {
		return err
	}
	var pairs []git.Pair
	var owners []*Work
	var trees []git.ID
	for i, w := range works {
		for _, commit := range touching[i][:min(len(touching[i]), merging.MostTrials)] {
			pairs = append(pairs, git.Pair{Ours: commit.Commit, Theirs: w.Commit})
			owners, trees = append(owners, w), append(trees, commit.Tree)
		}
	}
	trials, err := view.TryMerges(ctx, pairs...)
	for i, trial := range trials {
		owners[i].Landed = owners[i].Landed || changesNothing(trial, trees[i])
	}
	return err
}

// TrunkHas is false also for a commit that is gone, as after a reset and a gc.
func (f *Fleet) TrunkHas(ctx context.Context, commit git.ID) bool {
	has, _ := f.Project.Repo.Contains(ctx, f.Trunk.Tip, commit)
	return has
}

// madeCommits reports whether a branch holds commits that were made on it. That
// tells a task whose work was merged from one that has not begun.
func (f *Fleet) madeCommits(ctx context.Context, branch string) bool {
	if branch == "" {
		return false
	}
	for _, move := range f.Project.Repo.Reflog(ctx, branch) {
		switch move.Command {
		case "commit", "cherry-pick", "revert", "am":
			return true
		case "reset", "branch":
			return false
		}
	}
	return false
}
