package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/identity"
	"github.com/git-discern/git-discern/internal/tempdir"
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
		if h.unlanded = !isLanded; err != nil {
			return nil, err
		}
	}
	return h, h.findInnerCommits(ctx, f.Project.Repo, embedded)
}

func (h *holdings) findInnerCommits(ctx context.Context, repo *git.Repo, gitDirs []string) error {
	admin := h.worktree.Admin
	_ = filepath.WalkDir(filepath.Join(admin.Worktree, "modules"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if gitDirs = append(gitDirs, path); entry.Name() != "modules" && git.IsGitDir(filepath.Dir(path)) {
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

// rescueRef names the ref under which a worktree's work is saved.
func rescueRef(w git.Worktree) string {
	return fmt.Sprintf("refs/discern/dropped/%s-%s", identity.Label(Name(w), "worktree"), time.Now().UTC().Format("20060102-150405.000"))
}

// rescue saves the holdings under ref, and those of each repository within
// under that name with a number. It returns the refs that it made.
func (h *holdings) rescue(ctx context.Context, repo *git.Repo, ref string) (refs []string, err error) {
	commit := h.worktree.Commit
	if h.tree != nil {
		if commit, err = h.commitEdits(ctx, h.repo, h.tree, h.includes); err != nil {
			return nil, err
		}
	}
	if commit != "" {
		if refs, err = []string{ref}, repo.CreateRef(ctx, ref, commit); err != nil {
			return nil, err
		}
	}
	for dir, tips := range h.inner {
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
// submodule get a commit there, which joins h.inner.
func (h *holdings) commitEdits(ctx context.Context, repo *git.Repo, tree *treestate.Snapshot, extra []string) (git.ID, error) {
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
		} else if inner.Root == repo.Root {
			return "", fmt.Errorf("the files in %s belong to no repository, so they cannot be saved: %w", path, syscall.EEXIST)
		}
		innerTree, err := treestate.Take(ctx, inner)
		if err != nil {
			return "", err
		}
		saved, err := h.commitEdits(ctx, inner, innerTree, nil)
		if err != nil {
			return "", err
		} else if saved != inner.Head.Commit {
			h.inner[inner.Admin.Common] = append(h.inner[inner.Admin.Common], saved)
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

// IsLanded reports whether merging commit into the trunk would change nothing,
// as is so after a squashed pull request too.
func (f *Fleet) IsLanded(ctx context.Context, commit git.ID) (landed bool, err error) {
	repo := f.Project.Repo
	for _, tip := range slices.Compact([]git.ID{f.Trunk.Local, f.Trunk.Upstream.ID}) {
		if tip == "" {
			continue
		}
		base, err := repo.MergeBase(ctx, tip, commit)
		if err != nil || base == commit {
			return err == nil, err
		} else if base == "" {
			continue
		}
		err = Rehearse(repo, func(view *git.Repo) error {
			tree, conflicts, err := view.TryMerge(ctx, tip, commit)
			if err != nil {
				return err
			}
			described, err := f.Project.Objects.Commit(ctx, tip)
			landed = len(conflicts) == 0 && tree == described.Tree
			return err
		})
		if err != nil || landed {
			return landed, err
		}
	}
	return false, nil
}
