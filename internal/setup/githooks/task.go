package githooks

import (
	"context"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// MissingIn warns of the hooks that other worktrees have and the one at root
// lacks. That happens where core.hooksPath is relative and Git ignores the folder.
func MissingIn(ctx context.Context, repo *git.Repo, root string) (hints []string) {
	settings, _ := repo.Settings(ctx) // The command that made the worktree has reported any error.
	dir := settings.Get("core.hookspath")
	if dir == "" || !isRelative(dir) {
		return nil
	}
	worktrees, _ := repo.Worktrees(ctx)
	var missing []string
	for _, name := range config.HookNames() {
		if isExecutable(filepath.Join(root, dir, name)) {
			continue
		}
		for _, other := range worktrees {
			if runsSomething(filepath.Join(other.Path, dir, name)) {
				missing = append(missing, name)
				break
			}
		}
	}
	if missing == nil {
		return nil
	}
	return []string{"Git runs no " + text.Names(missing) + " hook in this task, since it lacks those files of " +
		text.Line(dir) + ". Commit them, or put the command that installs them in repository.ensure."}
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return info.Mode().IsRegular() && info.Mode()&0o100 != 0
}

// runsSomething is false for the stubs that husky writes for hooks which the project does not use.
func runsSomething(path string) bool {
	return isExecutable(path) && readScript(ownerOf(path, "", "").file) != ""
}
