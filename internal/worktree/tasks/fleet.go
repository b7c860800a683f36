// Package tasks lists a repository's worktrees, and finds how each stands to the
// trunk, to other tasks and to the gate. It changes no worktree and no ref.
package tasks

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/trunk"
)

// A Fleet is a repository's worktrees, as they stood when it was listed.
type Fleet struct {
	Project *project.Project
	Trunk   trunk.Trunk
	// All begins with the main checkout, or the bare repository.
	All []git.Worktree
}

// List reads the worktrees and the trunk afresh.
func List(ctx context.Context, p *project.Project) (*Fleet, error) {
	all, err := p.Repo.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	found, err := p.TrunkNow(ctx)
	if err != nil {
		return nil, err
	}
	return &Fleet{Project: p, Trunk: found, All: all}, nil
}

// ListInPlace is List for commands that judge or remove worktrees. It refuses
// one that was moved behind Git's back, which would seem to be gone and so to
// hold nothing.
func ListInPlace(ctx context.Context, p *project.Project) (*Fleet, error) {
	fleet, err := List(ctx, p)
	if err != nil || !p.Repo.IsLinked() || !paths.IsDir(p.Repo.Root) {
		return fleet, err
	}
	if here := fleet.Here(); here.Admin == p.Repo.Admin && !IsPresent(here) {
		return nil, result.Fail(result.NoRepository, "this worktree has been moved, and Git still lists it at %s", here.Path).
			Next("Tell Git where it is now: git worktree repair")
	}
	return fleet, nil
}

// Here returns the worktree that the command runs in.
func (f *Fleet) Here() git.Worktree {
	at := slices.IndexFunc(f.All, func(w git.Worktree) bool { return w.Admin == f.Project.Repo.Admin })
	return f.All[max(at, 0)]
}

// At returns the worktree at path.
func (f *Fleet) At(path string) (git.Worktree, bool) {
	if at := slices.IndexFunc(f.All, func(w git.Worktree) bool { return w.Path == path }); at >= 0 {
		return f.All[at], true
	}
	return git.Worktree{}, false
}

// On lists the worktrees that have a branch checked out and are still there.
func (f *Fleet) On(branch string) []git.Worktree {
	return slices.DeleteFunc(slices.Clone(f.All), func(w git.Worktree) bool { return w.Branch != branch || !IsPresent(w) })
}

// Home is the checkout that new worktrees copy from: the main one, or in a
// bare repository the trunk's. It is "" if there is neither.
func (f *Fleet) Home() string { return project.HomeAmong(f.All, f.Trunk.Name) }

// Root is the folder that new worktrees go in.
func (f *Fleet) Root() string {
	repo, root := f.All[0].Path, f.Project.Config.Worktree.Root
	if f.All[0].Bare && strings.HasPrefix(filepath.Base(repo), ".") {
		repo = filepath.Dir(repo)
	}
	if rest, inHome := strings.CutPrefix(root, "~/"); inHome {
		root = filepath.Join(os.Getenv("HOME"), rest)
	}
	switch {
	case root == "" && f.All[0].Bare:
		root = strings.TrimSuffix(repo, ".git") + ".worktrees"
	case root == "":
		root = repo + ".worktrees"
	case !filepath.IsAbs(root):
		root = filepath.Join(repo, root)
	}
	return paths.Real(root)
}

// Open opens the repository as seen from one of the worktrees.
func (f *Fleet) Open(ctx context.Context, w git.Worktree) (*git.Repo, error) {
	if w.Commit == "" {
		return git.Open(ctx, w.Path)
	}
	commit, err := f.Project.Objects.Commit(ctx, w.Commit)
	if err != nil {
		return nil, err
	}
	return f.Project.Repo.OpenWorktree(ctx, w, commit.Tree)
}

// IsPresent reports whether w has files on disk.
func IsPresent(w git.Worktree) bool {
	return !w.Bare && w.Admin.Worktree != "" && (w.Main || paths.Exists(filepath.Join(w.Path, ".git")))
}

// NeedBranch refuses a worktree whose HEAD is detached.
func NeedBranch(w git.Worktree) error {
	if w.Branch != "" {
		return nil
	}
	return result.Fail(result.DetachedHead, "HEAD is detached in %s, so there is no branch", w.Path).
		Next("Put the work on a branch there with `git switch -c NAME`, then run the command again.")
}
