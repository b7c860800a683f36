package worktree

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// A checkout is the files of a worktree, or of a repository within it.
type checkout struct {
	repo *git.Repo
	tree *snapshot.Tree
	// locals are the ignored files that exist nowhere else.
	locals     []localFile
	submodules []*checkout
	// nested are the repositories within that are no submodules, and have work of their own.
	nested []nestedWork
}

// A localFile has its path from the root of its checkout.
type localFile struct {
	path string
	mode git.Mode
	size int64
}

type nestedWork struct{ path, work string }

// readCheckout looks at all that lies in repo's folder. home is the same folder
// in the checkout that worktrees copy from, or "".
func readCheckout(ctx context.Context, repo *git.Repo, home string) (c *checkout, err error) {
	c = &checkout{repo: repo}
	if c.tree, err = snapshot.Scan(ctx, repo); err != nil {
		return nil, err
	}
	if c.locals, err = localFiles(ctx, repo, home); err != nil {
		return nil, err
	}
	ignored, err := repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	within := c.tree.Submodules()
	for _, path := range ignored {
		if dir, isRepository := strings.CutSuffix(path, "/"); isRepository {
			within = append(within, dir)
		}
	}
	for _, path := range within {
		if err := c.readRepository(ctx, path, home); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *checkout) readRepository(ctx context.Context, path, home string) error {
	dir := filepath.Join(c.repo.Root, path)
	repo, err := git.Open(ctx, dir)
	if err != nil || repo.Root != dir {
		c.nested = append(c.nested, nestedWork{dir, "files that Git cannot read"})
		return ctx.Err()
	}
	if home != "" {
		home = filepath.Join(home, path)
	}
	inner, err := readCheckout(ctx, repo, home)
	if err != nil {
		return err
	}
	if file, _ := c.tree.Find(path); file.Indexed {
		c.submodules = append(c.submodules, inner)
		return nil
	}
	work, err := inner.ownWork(ctx)
	if work != "" {
		c.nested = append(c.nested, nestedWork{dir, work})
	}
	return err
}

// ownWork says what a nested repository has that a fresh clone would lack, or "".
func (c *checkout) ownWork(ctx context.Context) (string, error) {
	for each := range c.all() {
		commits, err := ownCommits(ctx, each.repo)
		switch {
		case err != nil:
			return "", err
		case each.holds() != "":
			return each.holds(), nil
		case len(commits) > 0:
			return "commits that were never pushed", nil
		case len(each.nested) > 0:
			return "a repository within it that has " + each.nested[0].work, nil
		}
	}
	return "", nil
}

// all yields c and its submodules at any depth, or nothing if c is nil.
func (c *checkout) all() iter.Seq[*checkout] {
	return func(yield func(*checkout) bool) {
		for queue := []*checkout{c}; c != nil && len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].submodules...)
		}
	}
}

func localFiles(ctx context.Context, repo *git.Repo, home string) (files []localFile, err error) {
	paths, err := changedIncludes(ctx, home, repo)
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(repo.Root, path))
		if err != nil {
			continue
		}
		file := localFile{path: path, mode: git.ModeFile, size: info.Size()}
		if !info.Mode().IsRegular() {
			file.mode = git.ModeSymlink
		} else if info.Mode()&0o100 != 0 {
			file.mode = git.ModeExecutable
		}
		files = append(files, file)
	}
	return files, err
}
