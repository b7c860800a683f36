package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// The search for a moved worktree is bounded, since most that vanish were deleted.
// It names the new place, and finds those that have no link.
const (
	searchDepth   = 5
	searchFolders = 5000
)

// linkCheckout keeps a hard link to a worktree's .git file. For as long as the file has a second
// name, the worktree is somewhere on that disk. Across disks there is no link, and only the search is left.
func linkCheckout(repo *git.Repo) {
	link := repo.Admin.Path(adminstate.CheckoutLink)
	if adminstate.MakeFolder(filepath.Dir(link)) == nil {
		_ = os.Link(filepath.Join(repo.Root, ".git"), link)
	}
}

// isElsewhere reports whether a worktree that is gone from its path has not been deleted.
func isElsewhere(w git.Worktree) bool {
	if paths.Exists(w.Path) {
		return false
	}
	// A removal that was killed has only put it aside.
	if begun, _ := record.Read[intent](intentPath(w.Admin, w.Path)); begun.Removing {
		return false
	}
	var link syscall.Stat_t
	return syscall.Lstat(w.Admin.Path(adminstate.CheckoutLink), &link) == nil && link.Nlink > 1
}

// adviseElsewhere is for a worktree that may also lie in a desktop's trash, or in a backup made of hard links.
func adviseElsewhere(w git.Worktree) string {
	return "Run `git worktree repair` in its new place. If it is not wanted: git discern worktree drop --force " +
		text.ShellQuote(tasks.Name(w))
}

// movedTo returns where a worktree that is gone from its path lies now, or "".
// It looks around the old path and around the repository, nearest first.
func movedTo(fleet *tasks.Fleet, w git.Worktree) string {
	if paths.Exists(w.Path) {
		return ""
	}
	main, parent := fleet.All[0].Path, filepath.Dir(w.Path)
	level := []string{parent, fleet.Root(), main, filepath.Dir(parent), filepath.Dir(main)}
	seen := map[string]bool{}
	for range searchDepth + 1 {
		var next []string
		for _, dir := range level {
			if seen[dir] || len(seen) >= searchFolders {
				continue
			}
			seen[dir] = true
			if isCheckoutOf(dir, w) {
				return dir
			}
			entries, _ := os.ReadDir(dir)
			isOtherCheckout := dir != main && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".git" })
			for _, entry := range entries {
				if entry.IsDir() && !isOtherCheckout && entry.Name() != ".git" && entry.Name() != "node_modules" {
					next = append(next, filepath.Join(dir, entry.Name()))
				}
			}
		}
		level = next
	}
	return ""
}

// isCheckoutOf also knows a checkout that names the repository's former place.
func isCheckoutOf(dir string, w git.Worktree) bool {
	admin := git.AdminOf(dir)
	if admin == "" || filepath.Base(admin) != filepath.Base(w.Admin.Worktree) {
		return false
	}
	return paths.Real(admin) == w.Admin.Worktree || !paths.Exists(admin) && filepath.Base(filepath.Dir(admin)) == "worktrees"
}

// isOutOfSight reports whether more is gone than a worktree and the folder of
// worktrees, as when a disk is not mounted or a folder above was renamed.
func isOutOfSight(fleet *tasks.Fleet, w git.Worktree) bool {
	above := filepath.Dir(filepath.Dir(w.Path))
	// A root such as .claude/worktrees may be deleted whole.
	return !paths.Exists(above) && !paths.Below(w.Path, fleet.All[0].Path)
}
