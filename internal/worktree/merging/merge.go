// Package merging combines commits with no worktree. It knows two things that
// Git does not: which commits have landed under other names, and that of two
// pinned limits the tighter wins.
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
	// Grafted says that the merge rests on the absorbed commits.
	Grafted bool
}

// Merge brings theirs into ours. absorbed are commits of theirs whose changes
// ours has already, as after a squash, so that they do not conflict with themselves.
func Merge(ctx context.Context, repo *git.Repo, ours, theirs git.ID, absorbed []git.ID) (Result, error) {
	if len(absorbed) == 0 {
		return merge(ctx, repo, ours, theirs)
	}
	base, err := repo.MergeBase(ctx, ours, theirs)
	if err != nil {
		return Result{}, err
	}
	start, err := Start(ctx, repo, base, absorbed)
	if err != nil {
		return Result{}, err
	}
	// Where theirs has merged ours, that merge accounts for those that had arrived by then.
	if start == base {
		late, err := anyArrivedIn(ctx, repo, git.Span{From: base, To: ours}, absorbed)
		if err != nil {
			return Result{}, err
		}
		if !late {
			if plain, err := merge(ctx, repo, ours, theirs); err != nil || len(plain.Conflicts) == 0 {
				return plain, err
			}
		}
	}
	graft, err := repo.Graft(ctx, ours, slices.Concat([]git.ID{ours}, absorbed)...)
	if err != nil {
		return Result{}, err
	}
	grafted, err := merge(ctx, repo, graft, theirs)
	grafted.Grafted = true
	return grafted, err
}

// Start returns the commit at which the changes that Merge would bring begin:
// the absorbed commit that contains the merge base and the others, or else the base.
func Start(ctx context.Context, repo *git.Repo, base git.ID, absorbed []git.ID) (git.ID, error) {
	newest, err := repo.Newest(ctx, slices.Concat([]git.ID{base}, absorbed)...)
	if err != nil || len(newest) != 1 {
		return base, err
	}
	return newest[0], nil
}

// Apply makes on top of onto the changes that lead from one commit to another.
// That is a cherry-pick, or with the two turned around a revert.
func Apply(ctx context.Context, repo *git.Repo, onto git.ID, change git.Span) (Result, error) {
	ours, err := repo.Graft(ctx, onto, change.From)
	if err != nil {
		return Result{}, err
	}
	theirs, err := repo.Graft(ctx, change.To, change.From)
	if err != nil {
		return Result{}, err
	}
	return merge(ctx, repo, ours, theirs)
}

func merge(ctx context.Context, repo *git.Repo, ours, theirs git.ID) (Result, error) {
	trials, err := repo.TryMerges(ctx, git.Pair{Ours: ours, Theirs: theirs})
	if err != nil {
		return Result{}, err
	}
	return finish(ctx, repo, ours, trials[0])
}

// finish settles the pins that conflict in a merge into ours.
func finish(ctx context.Context, repo *git.Repo, ours git.ID, trial git.Trial) (Result, error) {
	merged := Result{Tree: trial.Tree, Conflicts: git.ConflictPaths(trial.Conflicts)}
	settled, found, err := SettlePins(ctx, repo, ours, trial.Conflicts)
	if err != nil || !found {
		return merged, err
	}
	merged.Conflicts = slices.DeleteFunc(merged.Conflicts, func(path string) bool { return path == settled.Path })
	merged.Tree, err = treeWith(ctx, repo, merged.Tree, []git.TreeEntry{settled})
	return merged, err
}
