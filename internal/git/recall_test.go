package git_test

import (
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
				got.Memo.Save()
				if got.Root != want.Root || got.Admin != want.Admin || got.Head != want.Head || got.Format != want.Format {
					t.Errorf("after %q, %s: got %+v, want %+v", change, when, got, want)
				}
			}
		}
	}
}
