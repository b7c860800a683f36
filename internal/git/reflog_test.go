package git_test

import (
	"slices"
	"testing"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
)

func TestReflogTellsHowABranchMoved(t *testing.T) {
	r := gittest.New(t)
	commit := func(name string) {
		r.Write(name, name)
		r.Commit(name)
	}
	commit("base")
	r.Git("branch", "other")
	r.Git("checkout", "--quiet", "-b", "task")
	onOther := func(name string) {
		r.Git("checkout", "--quiet", "other")
		commit(name)
		r.Git("checkout", "--quiet", "-")
	}
	onOther("first")
	r.Git("merge", "--quiet", "other")
	commit("own")
	r.Git("commit", "--quiet", "--amend", "--message", "reset: not a command")
	onOther("second")
	r.Git("rebase", "--quiet", "other")
	r.Git("reset", "--quiet", "--hard", "HEAD^")
	r.Git("branch", "--move", "renamed")

	log := r.Open().Reflog(t.Context(), "refs/heads/renamed")
	var kinds []git.MoveKind
	for _, move := range slices.Backward(log) {
		kinds = append(kinds, move.Kind)
	}
	want := []git.MoveKind{git.Created, git.Followed, git.Committed, git.Amended, git.Combined, git.Reset, git.Followed}
	if !slices.Equal(kinds, want) {
		t.Fatalf("the moves are %v, want %v", kinds, want)
	}
	if log[0].FormerName != "refs/heads/task" || !log[2].IsRebase {
		t.Errorf("the rename or the rebase is missed: %+v", log)
	}
	if amended := log[4].To; log.OnlyRewrote(amended) || !log[2:].OnlyRewrote(amended) {
		t.Error("only the reset should count as leaving a commit")
	}
}

func TestTrailersCountInEveryMessageOfASquash(t *testing.T) {
	const squashed = "Title (#1)\n\n* Loosen\n\nAllow-Looser: size\r\n\n* Mention Allow-Looser: other\n\nallow-looser:n\n"
	if got := git.TrailerValues(squashed, "Allow-Looser"); !slices.Equal(got, []string{"size", "n"}) {
		t.Errorf("got %q", got)
	}
}
