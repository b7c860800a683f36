package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/saved"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// findLocalFiles lists the ignored files of repo's worktree that could not be had again: all but those
// that a job or an install has made, and that home has too. isMade takes an absolute path.
func findLocalFiles(repo *git.Repo, tree *snapshot.Tree, home string, isMade func(string) bool) (found []string) {
	copied := readReadiness(repo.Admin).Copied
	isAtHome := func(name string, stamp digests.Stamp) bool {
		original := digests.Lstat(filepath.Join(home, name))
		switch {
		case home == "" || !original.Exists():
			return false
		case copied[name] == stamp.Ctime:
			return true
		}
		return original.Size == stamp.Size && sameContent(filepath.Join(home, name), filepath.Join(repo.Root, name))
	}
	visit := func(path string, entry fs.DirEntry, err error) error {
		// A folder that cannot be listed keeps the worktree, and a .git file only says where a repository is.
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // readFolder finds it.
		}
		if entry.Name() == ".git" || strings.HasPrefix(entry.Name(), adminstate.ProbePrefix) {
			return nil
		}
		name, stamp := strings.TrimPrefix(path, repo.Root+"/"), digests.Lstat(path)
		if !stamp.IsFile() && !stamp.IsLink() {
			return nil
		}
		if !isMade(path) && !isAtHome(name, stamp) {
			found = append(found, name)
		}
		return nil
	}
	for _, entry := range tree.Ignored {
		_ = filepath.WalkDir(filepath.Join(repo.Root, entry), visit)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// takeBelow removes from c the local files in a folder, and returns them with paths from there.
func (c *checkout) takeBelow(dir string) (taken []string) {
	c.locals = slices.DeleteFunc(c.locals, func(file string) bool {
		below, isBelow := strings.CutPrefix(file, dir+"/")
		if isBelow {
			taken = append(taken, below)
		}
		return isBelow
	})
	return taken
}

// allLocals has those of the submodules too, with paths from c's root. c may be nil.
func (c *checkout) allLocals() (files []string) {
	for each := range c.all() {
		dir, _ := filepath.Rel(c.repo.Root, each.repo.Root)
		for _, file := range each.locals {
			files = append(files, filepath.Join(dir, file))
		}
	}
	return files
}

// saveLocals gives each local file a second name in a new folder of the store, or
// across disks a copy. The worktree stays whole, so a kill leaves nothing half moved.
func (c *checkout) saveLocals(name string) (folder string, err error) {
	if folder, err = saved.MakeFolder(c.repo.Admin, name); err != nil {
		return "", err
	}
	for _, file := range c.allLocals() {
		from, to := filepath.Join(c.repo.Root, file), filepath.Join(folder, file)
		err := os.MkdirAll(filepath.Dir(to), 0o777)
		// macOS would link to a symlink's target.
		if isLinked := !digests.Lstat(from).IsLink() && os.Link(from, to) == nil; err == nil && !isLinked {
			err = copyWhole(from, to)
		}
		if err != nil {
			_ = os.RemoveAll(folder)
			return "", err
		}
	}
	return folder, nil
}
