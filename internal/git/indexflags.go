package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// indexFlags lists the files under each flag that makes Git overlook their edits.
type indexFlags struct{ skipped, assumed []string }

func (r *Repo) readFlags(ctx context.Context, paths []string) (flags indexFlags, err error) {
	index, err := r.ReadIndex(ctx)
	for _, path := range paths {
		entry := index.Find(path)
		if entry.SkipWorktree {
			flags.skipped = append(flags.skipped, path)
		}
		if entry.AssumeUnchanged {
			flags.assumed = append(flags.assumed, path)
		}
	}
	return flags, err
}

func (r *Repo) setFlags(ctx context.Context, flags indexFlags) error {
	return errors.Join(
		r.updateIndex(ctx, listPaths(flags.skipped), "--skip-worktree", "--stdin"),
		r.updateIndex(ctx, listPaths(flags.assumed), "--assume-unchanged", "--stdin"),
	)
}

func (r *Repo) clearFlags(ctx context.Context, flags indexFlags) error {
	return errors.Join(
		r.updateIndex(ctx, listPaths(flags.skipped), "--no-skip-worktree", "--stdin"),
		r.updateIndex(ctx, listPaths(flags.assumed), "--no-assume-unchanged", "--stdin"),
	)
}

// RefreshFlagged readies unedited files for Git to replace. Git never renews the
// stat data of a flagged file, and so takes one that was put back for an edited one.
func (r *Repo) RefreshFlagged(ctx context.Context, paths []string) error {
	flags, err := r.readFlags(ctx, paths)
	// What a sparse checkout leaves out has nothing to renew.
	flags.skipped = slices.DeleteFunc(flags.skipped, func(path string) bool {
		_, err := os.Lstat(filepath.Join(r.Root, path))
		return err != nil
	})
	if err != nil || len(flags.skipped)+len(flags.assumed) == 0 {
		return err
	}
	// --really-refresh would take one call, but strips the flag from every edited file.
	return errors.Join(r.clearFlags(ctx, flags), r.refreshIndex(ctx), r.setFlags(ctx, flags))
}

// refreshIndex renews the stat data of the files that have not changed.
func (r *Repo) refreshIndex(ctx context.Context) error {
	// Under -q, Git would not say that the index is locked.
	err := r.changeIndex(ctx, "", "update-index", "--ignore-submodules", "--refresh")
	if saidNo(err) {
		return nil
	}
	return err
}
