package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/git"
)

// rescueLFS copies a submodule's Git LFS objects to repo's own store, since a
// saved commit has only their pointers. It skips those of the main checkout's copy.
func rescueLFS(module, repo *git.Repo, copies []*git.Repo) error {
	store := func(r *git.Repo) string { return filepath.Join(r.Admin.Common, "lfs", "objects") }
	err := fs.WalkDir(os.DirFS(store(module)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		for _, other := range append(copies, repo) {
			if paths.Exists(filepath.Join(store(other), path)) {
				return nil
			}
		}
		to := filepath.Join(store(repo), path)
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		return copyWhole(filepath.Join(store(module), path), to)
	})
	if errors.Is(err, fs.ErrNotExist) && !paths.Exists(store(module)) {
		return nil
	}
	return err
}
