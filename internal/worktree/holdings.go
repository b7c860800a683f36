package worktree

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/internal/treestate"
)

// holdings is what a worktree has that would be lost with it.
type holdings struct {
	worktree git.Worktree
	// repo and tree are nil if the checkout has vanished.
	repo *git.Repo
	tree *treestate.Snapshot

	unlanded bool
	includes []string
	// inner has, for each repository within, the commits found nowhere else.
	inner map[string][]git.ID
}

// inspect finds the holdings. landed says whether a commit is safe to let go.
func (f *Fleet) inspect(ctx context.Context, w git.Worktree, landed func(git.ID) (bool, error)) (h *holdings, err error) {
	h = &holdings{worktree: w, inner: map[string][]git.ID{}}
	var embedded []string
	if IsPresent(w) {
		if h.repo, err = git.Open(ctx, w.Path); err != nil {
			return nil, err
		}
		if h.tree, err = treestate.Take(ctx, h.repo); err != nil {
			return nil, err
		}
		if h.includes, err = changedIncludes(ctx, f.Home(), h.repo); err != nil {
			return nil, err
		}
		h.worktree.Commit, h.worktree.Branch = h.repo.Head.Commit, h.repo.Head.Branch
		for _, path := range h.tree.Submodules() {
			embedded = append(embedded, filepath.Join(w.Path, path, ".git"))
		}
	}
	if h.worktree.Commit != "" {
		isLanded, err := landed(h.worktree.Commit)
		if err != nil {
			return nil, err
		}
		h.unlanded = !isLanded
	}
	return h, h.findInnerCommits(ctx, f.Project.Repo, embedded)
}

func (h *holdings) findInnerCommits(ctx context.Context, repo *git.Repo, gitDirs []string) error {
	admin := h.worktree.Admin
	_ = filepath.WalkDir(filepath.Join(admin.Worktree, "modules"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		gitDirs = append(gitDirs, path)
		// Within a repository's own files, only "modules" can hold further ones.
		if entry.Name() != "modules" && git.IsGitDir(filepath.Dir(path)) {
			return fs.SkipDir
		}
		return nil
	})
	for _, dir := range slices.DeleteFunc(gitDirs, func(dir string) bool { return !git.IsGitDir(dir) }) {
		tips, err := repo.AtGitDir(dir).UnpushedTips(ctx)
		if err != nil {
			return err
		}
		relative, _ := filepath.Rel(admin.Worktree, dir)
		if main := filepath.Join(admin.Common, relative); filepath.IsLocal(relative) && git.IsGitDir(main) {
			tips = slices.DeleteFunc(tips, func(tip git.ID) bool { return hasCommit(ctx, repo.AtGitDir(main), tip) })
		}
		if len(tips) > 0 {
			h.inner[dir] = tips
		}
	}
	return nil
}

// loss says what would be lost, or "" if nothing would.
func (h *holdings) loss() string {
	switch {
	case h.tree != nil && !h.tree.IsClean():
		return "uncommitted changes to " + text.Names(h.tree.Dirty)
	case h.unlanded:
		return "commits that have not landed"
	case len(h.includes) > 0:
		return "its own version of " + text.Names(h.includes)
	case len(h.inner) > 0:
		return "submodule commits that exist nowhere else"
	case h.repo != nil && h.repo.Operation() != "":
		return "an unfinished " + h.repo.Operation()
	}
	return ""
}
