// Package merging applies changes to commits with no worktree. Its caller names where
// the changes begin. Of two pinned limits that conflict, the tighter wins.
package merging

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
)

// A Result is a merge. With conflicts, its tree holds the conflict markers.
type Result struct {
	Tree      git.ID
	Conflicts []string
}

// A Pick is the changes of a span, to be made on top of a commit or a tree.
type Pick struct {
	Onto git.ID
	git.Span
	// IsPlain says that the changes begin at the merge base of Onto and To, so that Git need not be told.
	IsPlain bool
}

// Apply makes the changes of a span on top of onto. That is a cherry-pick, or with the two turned around a revert.
func Apply(ctx context.Context, repo *git.Repo, onto git.ID, change git.Span) (Result, error) {
	return Pick{Onto: onto, Span: change}.Apply(ctx, repo)
}

// Apply makes the pick, and settles the pins that conflict.
func (p Pick) Apply(ctx context.Context, repo *git.Repo) (Result, error) {
	trials, err := Try(ctx, repo, p)
	if err != nil {
		return Result{}, err
	}
	merged := Result{Tree: trials[0].Tree, Conflicts: git.ConflictPaths(trials[0].Conflicts)}
	settled, found, err := SettlePins(ctx, repo, p.Onto, trials[0].Conflicts)
	if err != nil || !found {
		return merged, err
	}
	merged.Conflicts = slices.DeleteFunc(merged.Conflicts, func(path string) bool { return path == settled.Path })
	merged.Tree, err = treeWith(ctx, repo, merged.Tree, []git.TreeEntry{settled})
	return merged, err
}

// Try makes any number of picks in at most three processes, and settles no pins.
func Try(ctx context.Context, repo *git.Repo, picks ...Pick) ([]git.Trial, error) {
	var standIns []git.StandIn
	for _, pick := range picks {
		if base := []git.ID{pick.From}; !pick.IsPlain {
			standIns = append(standIns, git.StandIn{Content: pick.Onto, Parents: base})
			standIns = append(standIns, git.StandIn{Content: pick.To, Parents: base})
		}
	}
	sides, err := repo.WriteStandIns(ctx, standIns...)
	if err != nil {
		return nil, err
	}
	pairs := make([]git.Pair, len(picks))
	for i, pick := range picks {
		pairs[i] = git.Pair{Ours: pick.Onto, Theirs: pick.To}
		if !pick.IsPlain {
			pairs[i], sides = git.Pair{Ours: sides[0], Theirs: sides[1]}, sides[2:]
		}
	}
	return repo.TryMerges(ctx, pairs...)
}

// AsCommit returns a stand-in that has a tree's content.
func AsCommit(ctx context.Context, repo *git.Repo, tree git.ID, parents ...git.ID) (git.ID, error) {
	written, err := repo.WriteStandIns(ctx, git.StandIn{Content: tree, Parents: parents})
	if err != nil {
		return "", err
	}
	return written[0], nil
}

// WithoutWriting calls do with a view of repo that writes no object into it.
func WithoutWriting(repo *git.Repo, do func(view *git.Repo) error) error {
	objects, err := git.NewTempFolder()
	if err != nil {
		return err
	}
	defer objects.Remove()
	return do(repo.Quarantined(objects.Path))
}
