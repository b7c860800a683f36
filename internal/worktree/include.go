package worktree

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// readIncludes returns home's .worktreeinclude, and the folders to look in for what it selects.
func readIncludes(home string) (list pattern.List, roots []string, err error) {
	list, err = view.Included(home)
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
