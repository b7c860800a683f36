package git_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
	"github.com/git-discern/git-discern/internal/state/digests"
)

func TestARecalledRepositoryIsAsGitSeesIt(t *testing.T) {
	main := gittest.New(t)
	main.Write("a", "")
	main.Commit("First")
	main.Git("worktree", "add", "--quiet", "-b", "task", main.Path("../task"))
	for _, r := range []gittest.Repo{main.At("../task"), main} {
		t.Chdir(r.Dir)
		name := filepath.Base(r.Dir)
		for _, change := range [][]string{
			{"status"},
			{"commit", "--allow-empty", "--message", "Next"},
			{"switch", "--create", name + "-other"},
			{"reset", "HEAD^"},
			{"pack-refs", "--all"},
			{"commit", "--allow-empty", "--message", "Unpacked"},
			{"config", "extensions.worktreeConfig", "true"},
			{"config", "--worktree", "core.worktree", t.TempDir()},
			{"config", "--worktree", "--unset", "core.worktree"},
			{"switch", "--detach"},
			{"switch", "--orphan", name + "-unborn"},
		} {
			r.Git(change...)
			digests.Settle(time.Now().UnixNano())
			want, err := git.Discover(t.Context())
			r.Check(err)
			for _, when := range []string{"asked", "recalled"} {
				got, err := git.DiscoverWithSettings(t.Context())
				r.Check(err)
				_, err = got.Settings(t.Context())
				r.Check(err)
				got.Memo.Save()
				if got.Root != want.Root || got.Admin != want.Admin || got.Head != want.Head || got.Format != want.Format {
					t.Errorf("after %q, %s: got %+v, want %+v", change, when, got, want)
				}
			}
		}
	}
}

func TestAnotherUsersRepositoryIsNotRecalled(t *testing.T) {
	r := gittest.New(t)
	r.Commit("First")
	t.Chdir(r.Dir)
	digests.Settle(time.Now().UnixNano())
	repo, err := git.DiscoverWithSettings(t.Context())
	r.Check(err)
	_, err = repo.Settings(t.Context())
	r.Check(err)
	repo.Memo.Save()
	if err := os.Chown(r.Dir, os.Geteuid()+1, -1); err != nil {
		t.Skip("only root can give a folder away")
	}
	if _, err := git.DiscoverWithSettings(t.Context()); err == nil {
		t.Error("a repository that Git refuses was opened")
	}
}
