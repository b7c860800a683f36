package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/reflink"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// readIncludes returns home's .worktreeinclude, and the folders to look in for what it selects.
func readIncludes(home string) (list pattern.List, roots []string, err error) {
	list, err = local.Included(home)
	return list, slices.DeleteFunc(list.Roots(), func(root string) bool { return root != "" && !filepath.IsLocal(root) }), err
}

// included lists the ignored files and the empty folders that home's
// .worktreeinclude selects there. A folder's name ends in a slash.
func included(ctx context.Context, home string) ([]string, error) {
	list, roots, err := readIncludes(home)
	if len(roots) == 0 {
		return nil, err
	}
	repo, err := git.Open(ctx, home)
	if err != nil {
		return nil, err
	}
	within := roots
	if slices.Contains(roots, "") {
		within = nil
	}
	ignored, err := repo.Ignored(ctx, within...)
	// In Git's list, a name that ends in a slash is another repository, such as a worktree.
	files := slices.DeleteFunc(list.Filter(ignored), func(path string) bool { return strings.HasSuffix(path, "/") })
	return append(files, emptyFolders(repo.Root, roots, list)...), err
}

// planIncludes copies each file once. One that is already there, or that the
// user has since deleted, is left alone.
func planIncludes(ctx context.Context, fleet *tasks.Fleet, repo *git.Repo, state *readiness) (effect.Plan, error) {
	home := fleet.Home()
	files, err := included(ctx, home)
	files = slices.DeleteFunc(files, func(path string) bool {
		_, copied := state.Copied[path]
		return copied || paths.Exists(filepath.Join(repo.Root, path))
	})
	if err != nil || len(files) == 0 {
		return nil, err
	}
	targets := []adminstate.Target{repo.Admin.Target(adminstate.Readiness)}
	for _, path := range files {
		targets = append(targets, effect.File(filepath.Join(repo.Root, path)))
	}
	return effect.Plan{{Summary: "copy " + text.Names(files) + " from " + home, Targets: targets, Apply: func(ctx context.Context) (err error) {
		folders := folderCopies{from: home, to: repo.Root, modes: map[string]fs.FileMode{}}
		for _, path := range files {
			to := filepath.Join(repo.Root, path)
			if err = errors.Join(ctx.Err(), folders.prepare(filepath.Dir(path))); err == nil && !strings.HasSuffix(path, "/") {
				err = copyWhole(filepath.Join(home, path), to)
			}
			if err != nil {
				break
			}
			state.Copied[path] = digests.Lstat(to).Ctime
		}
		return errors.Join(err, folders.finish(), state.write(repo.Admin))
	}}}, nil
}

// copyWhole never leaves half a file under the final name. The name it writes
// aside is one that the next write probe clears away after a kill.
func copyWhole(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	aside := filepath.Join(filepath.Dir(to), fmt.Sprintf("%s%d-copy", adminstate.ProbePrefix, os.Getpid()))
	err := copyFile(from, aside)
	if err == nil {
		err = os.Rename(aside, to)
	}
	if err != nil {
		_ = os.Remove(aside)
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	if reflink.Clone(source, dir, filepath.Base(to), 0o600) == nil {
		return os.Chmod(to, info.Mode().Perm())
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(copied, source); err == nil {
		err = copied.Chmod(info.Mode().Perm())
	}
	return errors.Join(err, copied.Close())
}

// sameContent compares symlinks by their targets. It is false for files that cannot be read.
func sameContent(a, b string) bool {
	targetOfA, _ := os.Readlink(a)
	if targetOfB, _ := os.Readlink(b); targetOfA != "" || targetOfB != "" {
		return targetOfA == targetOfB
	}
	var memo digests.Memo
	digest := memo.File(a)
	return digest != "" && digest == memo.File(b)
}
