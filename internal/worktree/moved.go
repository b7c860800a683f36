package worktree

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// The search for a moved worktree is bounded, since most that vanish were deleted.
const (
	searchDepth   = 5
	searchFolders = 5000
)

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
