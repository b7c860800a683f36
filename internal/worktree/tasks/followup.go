package tasks

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// findFollowUp looks again at work whose merge changes nothing. That is also so
// if an earlier commit of it has landed, and the rest only take some or all of that
// back. It returns that earlier commit, unless the rest has landed too.
func findFollowUp(ctx context.Context, view *git.Repo, tip git.ID, w *Work) (followsUp git.ID, anyArrived bool, err error) {
	earlier, err := takenBack(ctx, view, tip, w)
	if err != nil {
		return "", false, err
	}
	for _, commit := range slices.Backward(earlier) {
		arrival, err := merging.ArrivalIn(ctx, view, git.Span{From: w.Standing.Base, To: tip}, commit)
		if err != nil {
			return "", false, err
		}
		if arrival == "" {
			continue
		}
		anyArrived = true
		if landed, err := hasRest(ctx, view, git.Span{From: arrival, To: tip}, git.Span{From: commit, To: w.Commit}); err != nil || !landed {
			return commit, true, err
		}
	}
	return "", anyArrived, nil
}

// takenBack lists the work's commits that have a change which its last one lacks, oldest first.
func takenBack(ctx context.Context, view *git.Repo, tip git.ID, w *Work) (commits []git.ID, err error) {
	own, err := view.Log(ctx, w.Commit, tip)
	if err != nil || len(own) < 2 {
		return nil, err
	}
	squashed, err := view.Graft(ctx, w.Commit, w.Standing.Base)
	if err != nil {
		return nil, err
	}
	last, pairs := own[len(own)-1], make([]git.Pair, len(own)-1)
	for i := range pairs {
		pairs[i] = git.Pair{Ours: squashed, Theirs: own[i].Commit}
	}
	trials, err := view.TryMerges(ctx, pairs...)
	for i, trial := range trials {
		if len(trial.Conflicts) == 0 && trial.Tree != last.Tree {
			commits = append(commits, own[i].Commit)
		}
	}
	return commits, err
}

// hasRest reports whether history, which begins with the changes of rest.From, takes the rest too.
func hasRest(ctx context.Context, view *git.Repo, history, rest git.Span) (bool, error) {
	candidates, err := merging.Candidates(ctx, view, history, rest)
	for _, candidate := range candidates {
		merged, err := merging.Merge(ctx, view, candidate.Commit, rest.To, []git.ID{rest.From})
		if err != nil || merged.Is(candidate.Tree) {
			return err == nil, err
		}
	}
	return false, err
}
