package merging

import (
	"context"

	"github.com/git-discern/git-discern/internal/git"
)

// MostTrials counts the oldest commits, of those that change a file of a task,
// that are searched for the task's changes.
const MostTrials = 200

// ArrivalIn returns the commit with which a span took the changes of commit
// under another name. It is "" if none did, or if the span's start had them already.
func ArrivalIn(ctx context.Context, repo *git.Repo, span git.Span, commit git.ID) (git.ID, error) {
	if span.From == span.To {
		return "", nil
	}
	fork, err := repo.MergeBase(ctx, span.To, commit)
	if err != nil || fork == "" || fork == commit {
		return "", err
	}
	candidates, err := Candidates(ctx, repo, git.Span{From: fork, To: span.To}, git.Span{From: fork, To: commit})
	if err != nil {
		return "", err
	}
	pairs := make([]git.Pair, len(candidates))
	for i, candidate := range candidates {
		pairs[i] = git.Pair{Ours: candidate.Commit, Theirs: commit}
	}
	trials, err := repo.TryMerges(ctx, pairs...)
	for i, trial := range trials {
		merged, err := finish(ctx, repo, pairs[i].Ours, trial)
		if err != nil {
			return "", err
		}
		if !merged.Is(candidates[i].Tree) {
			continue
		}
		if had, err := repo.Contains(ctx, span.From, pairs[i].Ours); had || err != nil {
			return "", err
		}
		return pairs[i].Ours, nil
	}
	return "", err
}

// Candidates lists the commits of history that may have brought a change, oldest first.
func Candidates(ctx context.Context, repo *git.Repo, history, change git.Span) ([]git.LogEntry, error) {
	files, err := repo.Diff(ctx, change.From, change.To)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	commits, err := repo.Touching(ctx, history, git.Paths(files))
	return commits[:min(len(commits), MostTrials)], err
}

// Is reports whether the merge is clean, and comes to tree.
func (r Result) Is(tree git.ID) bool { return len(r.Conflicts) == 0 && r.Tree == tree }

func anyArrivedIn(ctx context.Context, repo *git.Repo, span git.Span, commits []git.ID) (bool, error) {
	for _, commit := range commits {
		if arrival, err := ArrivalIn(ctx, repo, span, commit); arrival != "" || err != nil {
			return arrival != "", err
		}
	}
	return false, nil
}
