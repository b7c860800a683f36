package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

const includeFile = ".worktreeinclude"

// included lists the ignored files in repo that home's .worktreeinclude selects.
func included(ctx context.Context, home string, open func() (*git.Repo, error)) ([]string, error) {
	content, err := os.ReadFile(filepath.Join(home, includeFile))
	if home == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if bytes.Contains(content, []byte{0}) {
		return nil, result.Fail(result.InvalidConfig, "the encoding of %s is UTF-16 or UTF-32", filepath.Join(home, includeFile)).
			Next("Save it as UTF-8, then run the command again.")
	}
	list := pattern.CompileFile(content)
	roots := slices.DeleteFunc(list.Roots(), func(root string) bool { return root != "" && !filepath.IsLocal(root) })
	if len(roots) == 0 {
		return nil, nil
	}
	if slices.Contains(roots, "") {
		roots = nil
	}
	repo, err := open()
	if err != nil {
		return nil, err
	}
	ignored, err := repo.Ignored(ctx, roots...)
	// A name that ends in a slash is another repository, such as a worktree.
	return slices.DeleteFunc(list.Filter(ignored), func(path string) bool { return strings.HasSuffix(path, "/") }), err
}

// planIncludes copies each file once. One that is already there, or that the
// user has since deleted, is left alone.
func planIncludes(ctx context.Context, fleet *Fleet, repo *git.Repo, state *readiness) (effect.Plan, error) {
	home := fleet.Home()
	paths, err := included(ctx, home, func() (*git.Repo, error) { return git.Open(ctx, home) })
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, copied := state.Copied[path]
		return copied || exists(filepath.Join(repo.Root, path))
	})
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	targets := []adminstate.Target{repo.Admin.Target(adminstate.Readiness)}
	for _, path := range paths {
		targets = append(targets, effect.File(filepath.Join(repo.Root, path)))
	}
	return effect.Plan{{Summary: "copy " + text.Names(paths) + " from " + home, Targets: targets, Apply: func(ctx context.Context) error {
		for _, path := range paths {
			to := filepath.Join(repo.Root, path)
			if err := errors.Join(ctx.Err(), copyWhole(filepath.Join(home, path), to)); err != nil {
				return errors.Join(err, state.write(repo.Admin))
			}
			state.Copied[path] = ctimeOf(to)
		}
		return state.write(repo.Admin)
	}}}, nil
}

// copyWhole never leaves half a file under the final name. The name it writes
// aside is one that the next write probe clears away after a kill.
func copyWhole(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	aside := filepath.Join(filepath.Dir(to), fmt.Sprintf("%s%d-copy", adminstate.ProbePrefix, os.Getpid()))
	err := reflink(from, aside)
	if err != nil {
		err = copyFile(from, aside, copyBytes)
	}
	if err == nil {
		err = os.Rename(aside, to)
	}
	if err != nil {
		_ = os.Remove(aside)
	}
	return err
}

func copyBytes(to, from *os.File) error {
	_, err := io.Copy(to, from)
	return err
}

func copyFile(from, to string, transfer func(to, from *os.File) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = transfer(copied, source); err == nil {
		err = copied.Chmod(info.Mode().Perm())
	}
	return errors.Join(err, copied.Close())
}

// changedIncludes lists the included files that hold something found nowhere else.
func changedIncludes(ctx context.Context, home string, repo *git.Repo) ([]string, error) {
	paths, err := included(ctx, home, func() (*git.Repo, error) { return repo, nil })
	state := readReadiness(repo.Admin)
	return slices.DeleteFunc(paths, func(path string) bool {
		here := filepath.Join(repo.Root, path)
		return state.Copied[path] == ctimeOf(here) || contentOf(here) == contentOf(filepath.Join(home, path))
	}), err
}

func ctimeOf(path string) int64 {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return -1
	}
	return stat.Ctim.Nano()
}

// contentOf is equal for equal files, and for no two that cannot be read.
func contentOf(path string) string {
	if target, err := os.Readlink(path); err == nil {
		return "link to " + target
	}
	digest := sha256.New()
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(digest, file)
	}
	if err != nil {
		return "unreadable " + path
	}
	return string(digest.Sum(nil))
}
