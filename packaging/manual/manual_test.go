package main

import (
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/cli"
)

func TestProseStaysText(t *testing.T) {
	const prose = `.git and <repo> hold 'é' \ *, as ` + "`a|b --x <y>`" + " does"
	var page manPage
	page.line(prose)
	if want := `\&.git and <repo> hold \(aq\[u00E9]\(aq \e *, as \fBa|b \-\-x <y>\fR does` + "\n"; page.String() != want {
		t.Errorf("roff is %s, want %s", &page, want)
	}
	if got, want := markdownCell(prose), `.git and \<repo> hold 'é' \\ \*, as `+"`a\\|b --x <y>`"+" does"; got != want {
		t.Errorf("Markdown is %s, want %s", got, want)
	}
}

func TestSubcommandsShareTheirTopicsPage(t *testing.T) {
	m := manual{topics: []topic{{name: "worktree", executable: "git-discern-worktree"}}}
	err := m.add("git-discern-worktree", cli.ToolManual{Commands: []cli.Manual{
		{Verb: "worktree env"}, {Verb: "worktree drop", Flags: []cli.Flag{{Name: "force"}}},
	}})
	page := m.manPages()["man/git-discern-worktree/git-discern-worktree.1"]
	_, drop, _ := strings.Cut(page, ".SS git discern worktree drop")
	if err != nil || !strings.Contains(page, ".SS git discern worktree env") || !strings.Contains(drop, `\-\-force`) {
		t.Errorf("got %v and the page:\n%s", err, page)
	}
}

func TestACommandThatTheDispatcherCannotReachIsAnError(t *testing.T) {
	m := manual{topics: []topic{{name: "done", executable: "git-discern-done"}}}
	if err := m.add("git-discern-sweep", cli.ToolManual{Commands: []cli.Manual{{Verb: "done"}}}); err == nil {
		t.Error("a command of the wrong executable was accepted")
	}
}
