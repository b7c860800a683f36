// Package staging lets jobs judge the index without touching the worktree: in a
// private copy, from which fixes are then brought back.
package staging

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Copy is a checkout of a worktree's index in OS temp. Inside .git it would be
// found by tools that walk the worktree, and passed over by others.
type Copy struct {
	*git.Copy
	folder *tempdir.Folder
	// borrowed has the outermost paths that stand for the worktree's ignored files, and links those that lead there.
	borrowed []string
	links    map[string]bool
	// isRemembered says that the next run will find the folder.
	isRemembered bool
}

// remembered is where a worktree's copy goes. The path stays the same, so that build caches hit.
type remembered struct {
	Folder string `json:"folder"`
}

// borrowedList is a file beside the copy, since the links must be gone before Git writes there.
const borrowedList = "borrowed.json"

// Open makes the copy hold repo's index, and lends it what is ignored there. The
// caller holds the worktree's gate lock. Close the copy even after an error.
func Open(ctx context.Context, repo *git.Repo, loan Loan) (c *Copy, err error) {
	c, disk := &Copy{links: map[string]bool{}}, loan.Disk
	if err := c.openFolder(repo.Admin); err != nil {
		return c, err
	}
	root, list := filepath.Join(c.folder.Path, "files", filepath.Base(repo.Root)), filepath.Join(c.folder.Path, borrowedList)
	if err := removeBorrowed(root, list); err != nil {
		return c, err
	}
	if c.Copy, err = repo.CopyAt(ctx, root, filepath.Join(c.folder.Path, "git")); err != nil {
		return c, err
	}
	if err := c.Hold(ctx, entriesOf(disk)); err != nil {
		return c, err
	}
	lender := lender{Loan: loan, from: repo.Root, to: root, links: c.links}
	c.borrowed = lender.choose(disk)
	if err := record.WriteUnsynced(list, c.borrowed); err != nil {
		return c, err
	}
	return c, errors.Join(lender.lend(c.borrowed), lender.lendSiblings())
}

// Lends reports whether a path of the copy leads to the worktree's own.
func (c *Copy) Lends(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if c.links[name] {
			return true
		}
	}
	return false
}

func (c *Copy) openFolder(admin adminstate.Dirs) (err error) {
	path := admin.Path(adminstate.StagedCopy)
	last, _ := record.Read[remembered](path)
	if c.folder, err = tempdir.Work.Reopen(last.Folder); err != nil {
		return err
	}
	c.isRemembered = c.folder.Path == last.Folder || record.WriteUnsynced(path, remembered{c.folder.Path}) == nil
	c.folder.Path, err = filepath.EvalSymlinks(c.folder.Path)
	return err
}

// removeBorrowed starts afresh if it cannot tell what was borrowed.
func removeBorrowed(root, list string) error {
	paths, err := record.Read[[]string](list)
	dir, dirErr := os.OpenRoot(root)
	if dirErr == nil {
		defer dir.Close()
	}
	if err != nil || dirErr != nil || slices.ContainsFunc(paths, func(path string) bool { return dir.RemoveAll(path) != nil }) {
		return tempdir.RemoveAll(filepath.Dir(root))
	}
	return nil
}

// entriesOf lists what is to be committed, and marks what a sparse checkout leaves out.
func entriesOf(disk *snapshot.Tree) (entries []git.IndexEntry) {
	for _, entry := range disk.Index().Entries {
		if _, isAbsent := slices.BinarySearch(disk.Absent, entry.Path); !entry.Unsettled {
			entry.SkipWorktree = entry.SkipWorktree && isAbsent
			entries = append(entries, entry)
		}
	}
	return entries
}

// Close removes the copy, unless the next commit would be slow without it: it
// is large, or jobs keep caches there. Those the sweep removes once they lie idle.
// last is its latest scan, or nil.
func (c *Copy) Close(last *snapshot.Tree) {
	const quickToWrite = 1000
	isOwn := func(path string) bool { return !slices.Contains(c.borrowed, filepath.Clean(path)) }
	switch {
	case c.folder == nil:
	case last != nil && c.isRemembered && (len(last.Files) > quickToWrite || slices.ContainsFunc(last.Ignored, isOwn)):
		c.folder.Keep()
	default:
		c.folder.Remove()
	}
}

// RemovalPlan removes the copies of all of a repository's worktrees.
func RemovalPlan(repo *git.Repo) (plan effect.Plan) {
	for _, admin := range repo.AllAdminDirs() {
		last, _ := record.Read[remembered](admin.Path(adminstate.StagedCopy))
		if _, err := os.Lstat(filepath.Join(last.Folder, borrowedList)); err == nil && tempdir.IsOurs(last.Folder) {
			plan = append(plan, effect.Effect{
				Summary: "remove the copy of the index in " + last.Folder, Targets: []adminstate.Target{effect.Dir(last.Folder)},
				Apply: func(context.Context) error { return tempdir.RemoveAll(last.Folder) },
			})
		}
	}
	return plan
}
