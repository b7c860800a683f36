package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

// NeedSubmoduleCommits fails if a commit names a submodule commit that only a linked worktree has.
// It may pass there, but no other checkout could get its files.
func NeedSubmoduleCommits(ctx context.Context, repo *git.Repo, commit git.ID) error {
	var ofTasks []*git.Repo
	for _, admin := range repo.AllAdminDirs() {
		if admin.Worktree != admin.Common {
			ofTasks = append(ofTasks, reposAt(repo, modulesIn(admin.Worktree))...)
		}
	}
	if ofTasks == nil {
		return nil
	}
	entries, err := repo.ListTree(ctx, commit)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Mode != git.ModeSubmodule {
			continue
		}
		if isStranded(ctx, entry.ID, mainCopies(repo, entry.Path), ofTasks) {
			const problem = "%s names commit %s of the submodule %s, which only a task's worktree has"
			return result.Fail(result.NoReceipt, problem, commit.Short(), entry.ID.Short(), text.Line(entry.Path)).
				Next("Push that commit from the submodule, then run the command again.")
		}
	}
	return ctx.Err()
}

// mainCopies lists the repositories in which the main checkout may keep a submodule.
func mainCopies(repo *git.Repo, path string) []*git.Repo {
	dirs := modulesIn(repo.Admin.Common)
	if embedded := filepath.Join(filepath.Dir(repo.Admin.Common), path, ".git"); git.IsGitDir(embedded) {
		dirs = append(dirs, embedded)
	}
	// The likeliest goes first, since each costs a Git process.
	if at := slices.Index(dirs, filepath.Join(repo.Admin.Common, "modules", path)); at > 0 {
		dirs[0], dirs[at] = dirs[at], dirs[0]
	}
	return reposAt(repo, dirs)
}

func reposAt(repo *git.Repo, dirs []string) (repos []*git.Repo) {
	for _, dir := range dirs {
		repos = append(repos, repo.AtGitDir(dir))
	}
	return repos
}

func isStranded(ctx context.Context, commit git.ID, ofMain, ofTasks []*git.Repo) bool {
	hasIt := func(repo *git.Repo) bool { return hasCommit(ctx, repo, commit) }
	if slices.ContainsFunc(ofMain, hasIt) {
		return false
	}
	holders := slices.DeleteFunc(slices.Clone(ofTasks), func(repo *git.Repo) bool { return !hasIt(repo) })
	isPushed := func(repo *git.Repo) bool {
		unpushed, err := foundOnlyIn(ctx, repo, []git.ID{commit}, nil)
		return err == nil && len(unpushed) == 0
	}
	return len(holders) > 0 && !slices.ContainsFunc(holders, isPushed)
}
