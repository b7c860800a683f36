package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestUpgrade has the release make a project, and kills it as it lands a task.
// Today's tools then take its place, and carry on.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	release := released(t)
	s := newSiteWith(t, release)
	s.liveWithTheRelease()
	restore := s.save()

	// The landing that today's tools finish must end as one that the release ended itself.
	steps, settle := s.killAt(0, "accept cut")
	settle()
	want := s.sh("repo", landingOutcome)
	cuts := cutsOf(t, steps)
	for _, n := range cuts {
		t.Run("landing_cut_at_"+strconv.Itoa(n), func(t *testing.T) {
			s := s.on(t)
			restore()
			s.install(release)
			_, settle := s.killAt(n, "accept cut")
			settle()
			s.install(today())
			s.expect("repo", "status", "")
			s.expect("repo", "accept cut", "", "unknown_name")
			if got := s.sh("repo", landingOutcome); got != want {
				t.Errorf("after %s, wanted:\n%s\ngot:\n%s", steps[n-1], want, got)
			}
			s.checkGit()
		})
	}
	for _, goOn := range []func(*faultSite){carryOnWithTasks, carryOnWithHooks, carryOnWithHostFiles, leaveNothing} {
		goOn(s)
	}
}

// liveWithTheRelease leaves a finished setup with hooks, a landed task with its note,
// saved work, and tasks that are ready to land, at work, and deleted by hand.
func (s *faultSite) liveWithTheRelease() {
	s.sh("repo", faultHostFiles+"; git discern setup; "+writePages+`
		git discern setup done; git add -A; git commit -qm setup
		git discern standards --pin
		git discern setup hooks pre-push pre-commit post-checkout
		git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -q origin main`)
	s.sh(s.task("landed", "echo landed >landed"), "git discern done; cd ../../repo; git discern accept landed")
	s.task("dropped", "echo dropped >dropped")
	s.sh("repo", "git discern worktree drop --force dropped")
	s.sh(s.task("cut", "echo cut >cut; echo cut >edited"), "git discern done")
	s.sh(s.task("ready", "echo ready >ready"), "git discern done")
	s.sh(s.task("busy", "echo busy >busy"), `echo unsaved >>busy; echo mine >.env; git discern worktree env >../../busy.env`)
	s.sh(s.task("deleted", "echo deleted >deleted"), `rm -rf "$PWD"`)
	s.sh("repo", `git notes --ref discern show main >../landed.note; echo mine >untracked`)
}

// landingOutcome prints what a user sees of a landing.
const landingOutcome = `git for-each-ref refs/heads; git status --porcelain; cat cut edited untracked
	git notes --ref discern list | cut -d' ' -f2; ls ../repo.worktrees ../resources; test ! -e .git/discern/landing-intent.json`

// cutsOf picks steps of a landing, counted from 1: it has stored its intent, it is
// changing the trunk's files, and it has destroyed the resource. The last is left for what follows.
func cutsOf(t *testing.T, steps []string) (cuts []int) {
	if faultsInFull() {
		cuts = stepsToKillAt(steps)
	}
	for _, sign := range []string{"rename to .*landing-intent.json", "run .*rm -rf", "run git .*read-tree .*-u"} {
		at := slices.IndexFunc(steps, regexp.MustCompile(sign).MatchString)
		if at < 0 {
			t.Fatalf("no step is like %s:\n%s", sign, strings.Join(steps, "\n"))
		}
		cuts = append(cuts, at+1)
	}
	return cuts
}

func carryOnWithTasks(s *faultSite) {
	s.says("status --all", "", `"branch":"agent/ready"`, `"branch":"agent/busy"`)
	s.says("logbook --limit 100", "", `"verb":"accept"`, `"branch":"agent/landed"`, `"name":"standards.size"`)
	s.sh("repo", `git notes --ref discern show main~ | cmp - ../landed.note
		git show "$(git for-each-ref --format='%(refname)' 'refs/discern/dropped/dropped-*'):dropped"`)

	// A task keeps its port and its resource, and is not set up a second time.
	s.sh("repo.worktrees/busy", `git discern worktree ensure; git discern worktree env >../../now.env
		test -z "$(grep -vxFf ../../now.env ../../busy.env)"
		. ../../now.env; test -d "$RESOURCES/$DATABASE"; test "$(cat ready.log .env)" = "$(printf 'ready\nmine')"`)
	s.expect("repo", "worktree drop busy", "unlanded_work")
	s.sh("repo.worktrees/busy", `git commit -qam more; git discern update; git discern done`)

	s.expect("repo", "worktree prune", "")
	s.sh("repo", `test "$(ls ../resources | wc -l)" -eq 2; git show agent/deleted:deleted`)
	s.says("accept ready busy", "", `"landed":["agent/ready","agent/busy"]`)
	s.sh("repo", `test -f ready; grep unsaved busy; test -z "$(ls ../resources)"`)
}

// carryOnWithHooks wants the release's scripts to work with today's tools, until they are renewed.
func carryOnWithHooks(s *faultSite) {
	s.sh("repo", `echo BAD >notes; git commit -qam red 2>&1 | grep notes:1:BAD; git checkout -q notes
		git push -q origin main
		git switch -qc red; echo >bad; git add bad; git commit -qm bad; git switch -q main
		git push -q origin red && exit 1
		git worktree add -q ../plain; test -f ../plain/ready.log; git discern worktree drop --force plain`)
	s.expect("repo", "setup hooks", "")
	s.sh("repo", `echo BAD >notes; git add notes; echo good >notes; git commit -qm red 2>&1 | grep notes:1:BAD; git checkout -q HEAD notes`)
}

// carryOnWithHostFiles wants them renewed to what today's tools would write afresh, but for the layout.
func carryOnWithHostFiles(s *faultSite) {
	s.sh("repo", `git discern refresh; git clone -q . ../fresh; cd ../fresh; rm -r AGENTS.md .claude .codex .mcp.json
		`+faultHostFiles+`; git discern refresh
		words() { find AGENTS.md CLAUDE.md .claude .codex .mcp.json -type f | sort | xargs cat | tr -d ' \n' | fold; }
		words >../afresh; cd ../repo; words | diff ../afresh -`)
	s.says("doctor", "", `"hints":[]`)
}

func leaveNothing(s *faultSite) {
	s.says("uninstall", "unlanded_work", "discern/saved/busy-")
	s.expect("repo", "uninstall --force", "")
	s.sh("repo", `test "$(cat AGENTS.md untracked)" = "$(printf 'mine\nmine')"; grep mine .claude/settings.json
		test -z "$(grep -rl discern .claude .codex .mcp.json .git/hooks .git/config 2>/dev/null)"; test ! -e .git/discern`)
	s.checkGit()
}
