package worktree

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// unsavedWork is what a worktree has that would be lost with it.
type unsavedWork struct {
	worktree git.Worktree
	// repo and tree are nil if the checkout has vanished.
	repo *git.Repo
	tree *snapshot.Tree

	unlanded bool
	includes []string
	// inner has, for each repository within, the commits found nowhere else.
	inner map[string][]git.ID
}

// inspect finds the unsavedWork. landed says whether a commit is safe to let go.
func (f *Fleet) inspect(ctx context.Context, w git.Worktree, landed func(git.ID) (bool, error)) (u *unsavedWork, err error) {
	u = &unsavedWork{worktree: w, inner: map[string][]git.ID{}}
	var embedded []string
	if IsPresent(w) {
		if u.repo, err = git.Open(ctx, w.Path); err != nil {
			return nil, err
		}
		if u.tree, err = snapshot.Scan(ctx, u.repo); err != nil {
			return nil, err
		}
		if u.includes, err = changedIncludes(ctx, f.Home(), u.repo); err != nil {
			return nil, err
		}
		u.worktree.Commit, u.worktree.Branch = u.repo.Head.Commit, u.repo.Head.Branch
		for _, path := range u.tree.Submodules() {
			embedded = append(embedded, filepath.Join(w.Path, path, ".git"))
		}
	}
	if u.worktree.Commit != "" {
		isLanded, err := landed(u.worktree.Commit)
		if err != nil {
			return nil, err
		}
		u.unlanded = !isLanded
	}
	return u, u.findInnerCommits(ctx, f.Project.Repo, embedded)
}

func (u *unsavedWork) findInnerCommits(ctx context.Context, repo *git.Repo, gitDirs []string) error {
	admin := u.worktree.Admin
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
			u.inner[dir] = tips
		}
	}
	return nil
}

// loss says what would be lost, or "" if nothing would.
func (u *unsavedWork) loss() string {
	switch {
	case u.tree != nil && !u.tree.IsClean():
		return "uncommitted changes to " + text.Names(u.tree.Dirty)
	case u.unlanded:
		return "commits that have not landed"
	case len(u.includes) > 0:
		return "its own version of " + text.Names(u.includes)
	case len(u.inner) > 0:
		return "submodule commits that exist nowhere else"
	case u.repo != nil && u.repo.Operation() != "":
		return "an unfinished " + u.repo.Operation()
	}
	return ""
}
