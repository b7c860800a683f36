// Package worktree makes, readies, updates and removes the worktrees of tasks.
package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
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
	if err != nil || !p.Repo.IsLinked() || !isDir(p.Repo.Root) {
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
	return realPath(root)
}

// realPath resolves symlinks as far as the path exists, as Git records paths.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// IsPresent reports whether w has files on disk.
func IsPresent(w git.Worktree) bool {
	_, err := os.Lstat(filepath.Join(w.Path, ".git"))
	return !w.Bare && w.Admin.Worktree != "" && (w.Main || err == nil)
}

// Name is what a worktree is called: its folder's name, or without a folder its branch.
func Name(w git.Worktree) string {
	if w.Path == "" {
		return w.Branch
	}
	return filepath.Base(w.Path)
}

// idFor turns what the user calls a task into its folder's and branch's name.
// A label drops letters outside ASCII, so a digest then keeps two names apart.
func idFor(name string) string {
	label := text.Label(name, "")
	if label != "" && !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) {
		return label
	}
	return text.Label(fmt.Sprintf("%.41s-%.3x", cmp.Or(label, "task"), sha256.Sum256([]byte(name))), "")
}

// BranchesFor lists the branches that name may mean.
func (f *Fleet) BranchesFor(name string) []string {
	prefix := f.Project.Config.Repository.BranchPrefix
	return []string{name, prefix + name, prefix + idFor(name)}
}

// Means reports whether name stood for a worktree that may no longer be listed.
func (f *Fleet) Means(name, branch, path string) bool {
	if name == "" {
		return false
	}
	return slices.Contains(f.BranchesFor(name), branch) || name == path || name == filepath.Base(path)
}

// Find returns the one worktree that name means: by its folder, its branch, the
// name it was started with, or its path.
func (f *Fleet) Find(name string) (git.Worktree, error) {
	path, _ := filepath.Abs(name)
	isPath := strings.Contains(name, "/") || name == "."
	var matches []git.Worktree
	var known, meanings []string
	for _, w := range f.All {
		if w.Bare || IsScratch(w) {
			continue
		}
		if !w.Main {
			known = append(known, Name(w))
		}
		byBranch := w.Branch != "" && slices.Contains(f.BranchesFor(name), w.Branch)
		byPath := isPath && w.Path == realPath(path)
		if Name(w) == name || byBranch || byPath {
			matches = append(matches, w)
			meanings = append(meanings, fmt.Sprintf("%s (branch %s)", w.Path, w.Branch))
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return git.Worktree{}, result.Fail(result.UnknownName, "no worktree is called %q%s", name, text.DidYouMean(name, known)).
			Next("See the worktrees with: git discern status --all")
	}
	return git.Worktree{}, result.Fail(result.AmbiguousName, "%q could mean %s", name, text.Line(strings.Join(meanings, " or "))).
		Next("Give the worktree's whole path.")
}

// NeedBranch refuses a worktree whose HEAD is detached.
func NeedBranch(w git.Worktree) error {
	if w.Branch != "" {
		return nil
	}
	return result.Fail(result.DetachedHead, "HEAD is detached in %s, so there is no branch", w.Path).
		Next("Put the work on a branch there with `git switch -c NAME`, then run the command again.")
}
