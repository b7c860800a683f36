package worktree

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
)

// IsLanded reports whether merging commit into the trunk would change nothing,
// as is so after a squashed pull request too.
func (f *Fleet) IsLanded(ctx context.Context, commit git.ID) (landed bool, err error) {
	repo := f.Project.Repo
	for _, tip := range slices.Compact([]git.ID{f.Trunk.Local, f.Trunk.Upstream.ID}) {
		if tip == "" {
			continue
		}
		base, err := repo.MergeBase(ctx, tip, commit)
		switch {
		case err != nil:
			return false, err
		case base == commit:
			return true, nil
		case base == "":
			continue
		}
		err = WithoutWriting(repo, func(view *git.Repo) error {
			tree, conflicts, err := view.TryMerge(ctx, tip, commit)
			if err != nil {
				return err
			}
			described, err := f.Project.Objects.Commit(ctx, tip)
			landed = len(conflicts) == 0 && tree == described.Tree
			return err
		})
		if err != nil || landed {
			return landed, err
		}
	}
	return false, nil
}
