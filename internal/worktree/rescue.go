package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// rescueRef names the ref under which a worktree's work is saved.
func rescueRef(w git.Worktree) string {
	return fmt.Sprintf("refs/discern/dropped/%s-%s", text.Label(Name(w), "worktree"), time.Now().UTC().Format("20060102-150405.000"))
}

// rescue saves the unsavedWork under ref, and those of each repository within
// under that name with a number. It returns the refs that it made.
func (u *unsavedWork) rescue(ctx context.Context, repo *git.Repo, ref string) (refs []string, err error) {
	commit := u.worktree.Commit
	if u.tree != nil {
		if commit, err = u.commitEdits(ctx, u.repo, u.tree, u.includes); err != nil {
			return nil, err
		}
	}
	if commit != "" {
		if err := repo.CreateRef(ctx, ref, commit); err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	for dir, tips := range u.inner {
		for _, tip := range tips {
			innerRef := fmt.Sprintf("%s-submodule-%d", ref, len(refs))
			if err := repo.FetchFrom(ctx, repo.AtGitDir(dir), string(tip)+":"+innerRef); err != nil {
				return refs, err
			}
			refs = append(refs, innerRef)
		}
	}
	return refs, nil
}

// commitEdits returns a commit of all that is on disk. The edits within a
// submodule get a commit there, which joins u.inner.
func (u *unsavedWork) commitEdits(ctx context.Context, repo *git.Repo, tree *snapshot.Tree, extra []string) (git.ID, error) {
	paths := slices.Concat(tree.Dirty, extra)
	if len(paths) == 0 {
		return repo.Head.Commit, nil
	}
	for _, path := range tree.Submodules() {
		if !tree.IsDirty(path) {
			continue
		}
		inner, err := git.Open(ctx, filepath.Join(repo.Root, path))
		if err != nil {
			return "", err
		}
		if inner.Root == repo.Root {
			return "", fmt.Errorf("the files in %s belong to no repository, so they cannot be saved: %w", path, syscall.EEXIST)
		}
		innerTree, err := snapshot.Scan(ctx, inner)
		if err != nil {
			return "", err
		}
		saved, err := u.commitEdits(ctx, inner, innerTree, nil)
		if err != nil {
			return "", err
		}
		if saved != inner.Head.Commit {
			u.inner[inner.Admin.Common] = append(u.inner[inner.Admin.Common], saved)
		}
		if inner.Head.Commit == "" {
			paths = slices.DeleteFunc(paths, func(other string) bool { return other == path })
		}
	}
	folder, err := tempdir.Work.Create()
	if err != nil {
		return "", err
	}
	defer folder.Remove()
	work := git.Work{Paths: paths, Message: "Uncommitted work in " + repo.Root}
	for _, path := range tree.Filtered {
		file, _ := tree.Find(path)
		work.Verbatim = append(work.Verbatim, git.TreeEntry{Path: path, Mode: file.Mode})
	}
	return repo.SaveWork(ctx, filepath.Join(folder.Path, "index"), work)
}
