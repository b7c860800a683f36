package tasks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

// Name is what a worktree is called: its folder's name, or without a folder its branch.
func Name(w git.Worktree) string {
	if w.Path == "" {
		return w.Branch
	}
	return filepath.Base(w.Path)
}

// IDFor turns what the user calls a task into its folder's and branch's name.
// A label drops letters outside ASCII, so a digest then keeps two names apart.
func IDFor(name string) string {
	label := text.Label(name, "")
	if label != "" && !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) {
		return label
	}
	return text.Label(fmt.Sprintf("%.41s-%.3x", cmp.Or(label, "task"), sha256.Sum256([]byte(name))), "")
}

// BranchesFor lists the branches that name may mean.
func (f *Fleet) BranchesFor(name string) []string {
	prefix := f.Project.Config.Repository.BranchPrefix
	return []string{name, prefix + name, prefix + IDFor(name)}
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
		byPath := isPath && w.Path == paths.Real(path)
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

// FindBranch is Find for a name that may also be that of a branch with no
// worktree. Such a branch has an empty path.
func (f *Fleet) FindBranch(ctx context.Context, name string) (git.Worktree, error) {
	w, unknown := f.Find(name)
	if !result.Is(unknown, result.UnknownName) {
		return w, unknown
	}
	var found []git.Worktree
	for _, branch := range slices.Compact(f.BranchesFor(name)) {
		if !f.Project.Repo.IsValidBranch(ctx, branch) {
			continue
		}
		commit, err := f.Project.Repo.Resolve(ctx, git.BranchRefs+branch)
		if err != nil {
			return w, err
		}
		if commit != "" {
			found = append(found, git.Worktree{Branch: branch, Commit: commit})
		}
	}
	switch len(found) {
	case 0:
		return w, unknown
	case 1:
		for _, w := range f.All {
			if borrowed, _ := git.Borrowing(w.Admin); borrowed == found[0].Branch {
				return w, nil
			}
		}
		return found[0], nil
	}
	return w, result.Fail(result.AmbiguousName, "%q could mean the branch %s or %s", name, found[0].Branch, found[1].Branch).
		Next("Give the longer name, or run the command in a worktree of the branch.")
}

// OfBranch returns a branch's worktree, also in the middle of a rebase. Without
// one the path is empty, and without the branch the commit is too.
func (f *Fleet) OfBranch(ctx context.Context, branch string) (git.Worktree, error) {
	for _, w := range f.All {
		if borrowed, _ := git.Borrowing(w.Admin); w.Branch == branch || borrowed == branch {
			return w, nil
		}
	}
	refs, err := f.Project.Objects.Refs(ctx, git.BranchRefs+branch)
	return git.Worktree{Branch: branch, Commit: refs[git.BranchRefs+branch].ID}, err
}

// ShortestName returns a name for w that means nothing else, for commands to paste.
func (f *Fleet) ShortestName(w git.Worktree) string {
	if w.Path == "" {
		return w.Branch
	}
	for _, name := range []string{Name(w), w.Branch} {
		if found, err := f.Find(name); err == nil && found.Path == w.Path && name != "" && name[0] != '-' {
			return name
		}
	}
	return w.Path
}
