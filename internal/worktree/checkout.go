package worktree

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A checkout is the files of a worktree, or of a repository within it.
type checkout struct {
	repo *git.Repo
	tree *snapshot.Tree
	// locals are the ignored files that exist nowhere else.
	locals     []string
	submodules []*checkout
	// unsavable are the folders within that hold something which no ref can.
	unsavable []unsavableFolder
	// isMade reports whether the project's commands made the file at an absolute path.
	isMade func(path string) bool
}

// An unsavableFolder has a reason that completes its path to a sentence.
type unsavableFolder struct{ path, reason string }

// readWorktree looks at all that lies in repo's folder. home is the checkout that
// worktrees copy from, or "".
func readWorktree(ctx context.Context, repo *git.Repo, home string) (*checkout, error) {
	tree, err := snapshot.Scan(ctx, repo)
	if err != nil {
		return nil, err
	}
	c := &checkout{repo: repo, tree: tree, isMade: knownAsMade(ctx, repo, tree)}
	c.locals = findLocalFiles(repo, tree, home, c.isMade)
	return c, c.readFolder(ctx, "")
}

// knownAsMade returns the test of whether a job or an install is known to have
// made the file at an absolute path, and nothing has changed it since.
func knownAsMade(ctx context.Context, repo *git.Repo, tree *snapshot.Tree) func(path string) bool {
	// What a broken config fails to account for is only saved needlessly.
	p, _ := project.Load(ctx, repo)
	if expanded, err := p.Expand(tree); err == nil {
		p.Config = expanded
	}
	made := outputs.OpenRecord(repo.Admin, disk.In(repo.Root, digests.Open(repo.Admin)), p.Config.StepNames())
	return func(path string) bool { return made.IsReproducible(strings.TrimPrefix(path, repo.Root+"/")) }
}

// readFolder looks for repositories everywhere, since Git names none that lies
// in an ignored folder or among tracked files.
func (c *checkout) readFolder(ctx context.Context, path string) error {
	dir := filepath.Join(c.repo.Root, path)
	entries, err := os.ReadDir(dir)
	file, _ := c.tree.Find(path)
	isSubmodule := file.Indexed && file.Mode == git.ModeSubmodule
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		c.unsavable = append(c.unsavable, unsavableFolder{dir, "cannot be listed"})
	case path != "" && isRepository(dir, entries):
		return c.readRepository(ctx, path, isSubmodule)
	case isSubmodule && len(entries) > 0:
		c.unsavable = append(c.unsavable, unsavableFolder{dir, "has files, though its submodule is not checked out"})
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != ".git" {
			if err := c.readFolder(ctx, filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// isRepository counts a damaged .git folder, which may still have commits, but
// no .git file that leads nowhere.
func isRepository(dir string, entries []fs.DirEntry) bool {
	if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" }) {
		return false
	}
	return git.AdminDirAt(dir) != "" || paths.IsDir(filepath.Join(dir, ".git", "objects"))
}

func (c *checkout) readRepository(ctx context.Context, path string, isSubmodule bool) error {
	dir := filepath.Join(c.repo.Root, path)
	repo, err := git.Open(ctx, dir)
	if err != nil || repo.Root != dir {
		c.unsavable = append(c.unsavable, unsavableFolder{dir, "is a repository that Git cannot open"})
		return ctx.Err()
	}
	inner := &checkout{repo: repo, isMade: c.isMade}
	if inner.tree, err = snapshot.Scan(ctx, repo); err != nil {
		return err
	}
	below := c.takeBelow(path)
	if isSubmodule {
		inner.locals, c.submodules = below, append(c.submodules, inner)
		return inner.readFolder(ctx, "")
	}
	// A nested repository answers for its own files. Those that it ignores are the worktree's.
	for _, file := range below {
		if inner.tree.IsIgnored(file) {
			c.locals = append(c.locals, path+"/"+file)
		}
	}
	if err := inner.readFolder(ctx, ""); err != nil {
		return err
	}
	for each := range inner.all() {
		work, err := each.ownWork(ctx, dir)
		if err != nil {
			return err
		}
		if c.unsavable = append(c.unsavable, each.unsavable...); work != "" {
			c.unsavable = append(c.unsavable, unsavableFolder{each.repo.Root, "is a nested repository with " + work})
		}
	}
	return nil
}

// ownWork says what a repository at or in the nested one at top has that neither
// a fresh clone nor the project's commands would bring back, or "".
func (c *checkout) ownWork(ctx context.Context, top string) (string, error) {
	isMade := func(path string) bool { return c.isMade(filepath.Join(c.repo.Root, path)) }
	if edits := slices.DeleteFunc(slices.Clone(c.tree.Dirty), isMade); len(edits) > 0 {
		return "uncommitted changes to " + text.Names(edits), nil
	}
	// A linked worktree's branch stays with its repository, which is looked at if that goes too.
	if c.repo.IsLinked() && c.repo.Head.Branch != "" {
		return "", nil
	}
	if outside := checkoutOutside(c.repo, top); outside != "" && !c.repo.IsLinked() {
		return "a worktree at " + outside, nil
	}
	// A test's fixture has no remote, and no file but those that the test wrote.
	fetched, err := c.repo.Fetched(ctx)
	paths := c.tree.Paths()
	if err != nil || len(fetched) == 0 && len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !isMade(path) }) {
		return "", err
	}
	commits, err := ownCommits(ctx, c.repo)
	if len(commits) > 0 {
		return "commits that were never pushed", err
	}
	return "", err
}

// all yields c and its submodules at any depth, or nothing if c is nil.
func (c *checkout) all() iter.Seq[*checkout] {
	return func(yield func(*checkout) bool) {
		for queue := []*checkout{c}; c != nil && len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].submodules...)
		}
	}
}
