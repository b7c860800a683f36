package e2e

import (
	"os/exec"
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
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		lacking(t, "ssh-keygen")
	}
	s := newSiteWith(t, release)
	s.liveWithTheRelease()
	restore := s.save()

	s.install(today())
	killMigrations(s, restore)
	restore()
	s.install(release)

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
	carryOnWithRecords(s)
	carryOnWithStacks(s)
	carryOnWithTasks(s)
	carryOnWithSavedWork(s)
	carryOnWithSharing(s, release)
	carryOnWithHooks(s)
	carryOnWithHostFiles(s)
	leaveNothing(s)
}

// liveWithTheRelease leaves a finished setup with hooks, shared records, a landed task with its note,
// saved work, stacks, and tasks that are ready to land, at work, and deleted by hand.
func (s *faultSite) liveWithTheRelease() {
	s.sh("repo", faultHostFiles+"; git discern setup; "+writePages+`
		git discern setup done; git add -A; git commit -qm setup
		git discern standards --pin
		git discern setup hooks pre-push pre-commit post-checkout
		git init -q --bare ../origin.git; git remote add origin ../origin.git
		ssh-keygen -q -t ed25519 -N '' -f ../key; git discern share init --key ../key; echo 'timeout = 60' >>discern.toml
		git add -A; git commit -qm share; git push -q origin main; git ls-remote --exit-code origin 'refs/discern/share/*'`)

	s.task("squashed", "echo squashed >squashed")
	s.stack("orphan", "squashed", "echo orphan >>squashed")
	s.sh("repo", "git discern accept --squash squashed")
	faultStack(s)

	s.sh(s.task("landed", "echo landed >landed"), "git discern done; cd ../../repo; git discern accept landed")
	s.sh(s.task("dropped", "echo dropped >dropped"), "echo edit >>dropped; echo private >.env")
	s.sh("repo", `git discern worktree drop --force dropped; git grep -q private `+droppedRefs)
	s.sh(s.task("cut", "echo cut >cut; echo cut >edited"), "git discern done")
	s.stack("above", "cut", "echo above >>cut")
	s.sh(s.task("ready", "echo ready >ready"), "git discern done")
	s.sh(s.task("busy", "echo busy >busy"), `echo unsaved >>busy; echo mine >.env; git discern worktree env >../../busy.env`)
	s.sh(s.task("deleted", "echo deleted >deleted"), `rm -rf "$PWD"`)
	s.sh("repo", `git notes --ref discern show main >../landed.note; echo mine >untracked`)
}

// droppedRefs stands, in a script, for the refs that hold the work of the task dropped.
const droppedRefs = `$(git for-each-ref --format='%(refname)' 'refs/discern/dropped/dropped-*')`

// killMigrations kills today's tools as they move the ignored files out of the release's refs.
func killMigrations(s *faultSite, restore func()) {
	steps, settle := s.killAt(0, "worktree saved")
	settle()
	for _, n := range stepsToKillAt(steps) {
		s.t.Run("migration_cut_at_"+strconv.Itoa(n), func(t *testing.T) {
			s := s.on(t)
			restore()
			_, settle := s.killAt(n, "worktree saved")
			settle()
			s.expect("repo", "worktree saved", "")
			checkMigrated(s)
			s.checkGit()
		})
	}
}

// checkMigrated wants the ignored file in a folder and in no ref, and the rest of the work still in its ref.
func checkMigrated(s *faultSite) {
	s.sh("repo", `test "$(cat .git/discern/saved/dropped-*/.env)" = private
		test -z "$(git log --all --format=%h -- .env)"; git grep -q edit `+droppedRefs+` -- dropped`)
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

func carryOnWithRecords(s *faultSite) {
	s.says("status --all", "", `"branch":"agent/ready"`, `"branch":"agent/busy"`)
	s.says("logbook --limit 100", "", `"verb":"accept"`, `"branch":"agent/landed"`, `"name":"standards.size"`)
	s.sh("repo", `git notes --ref discern show main~ | cmp - ../landed.note`)
	s.expect("repo", "undo landed", "")
	s.sh("repo", "test ! -e landed; test -f cut")
}

// carryOnWithStacks lands children whose parents were squashed, amended, and cut short as they landed.
func carryOnWithStacks(s *faultSite) {
	s.expect("repo", "accept orphan above", "")
	s.expect("repo.worktrees/child", "update", "")
	s.expect("repo", "accept parent child", "")
	s.sh("repo", `test "$(echo $(cat squashed cut child))" = 'squashed orphan cut above child'
		test -f parent; test ! -e landed; test -z "$(git log --format=%h main -- withdrawn)"`)
}

func carryOnWithSavedWork(s *faultSite) {
	s.says("worktree saved", "", "the ignored .env", "refs/discern/dropped/dropped-")
	checkMigrated(s)
	s.sh("repo", `set -- `+droppedRefs+`; cd "$(git discern start again --from "$1")"; grep -q edit dropped`)
	s.expect("repo", "worktree drop --force again", "")
}

// carryOnWithSharing has a team whose remote holds the records of both, signed with the key that the release noted.
func carryOnWithSharing(s *faultSite, release edition) {
	inNewClone := func(name string) faultReply {
		s.sh(".", "git clone -q origin.git "+name)
		return s.expect(name, "done --require-receipt", "")
	}
	// No step is shared_by anybody, and no hint speaks of sharing.
	if reply := inNewClone("early"); strings.Contains(reply.text, "share") {
		s.t.Errorf("the release's records should be a silent miss: %s", reply.text)
	}
	s.sh("repo", "git push -q origin main")
	if reply := inNewClone("late"); !strings.Contains(reply.text, "shared_by") {
		s.t.Errorf("the push should have shared its passes: %s", reply.text)
	}
	s.install(release)
	defer s.install(today())
	if reply := inNewClone("behind"); strings.Contains(reply.text, "shared_by") {
		s.t.Errorf("the release should take none of today's records for its own: %s", reply.text)
	}
}

func carryOnWithTasks(s *faultSite) {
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

// carryOnWithHostFiles wants them renewed to what today's tools would write afresh, but for
// the layout and the order of variables.
func carryOnWithHostFiles(s *faultSite) {
	s.sh("repo", `git discern refresh; git clone -q . ../fresh; cd ../fresh; rm -r AGENTS.md .claude .codex .mcp.json
		`+faultHostFiles+`; git discern refresh
		words() {
			find AGENTS.md CLAUDE.md .claude .codex .mcp.json -type f | sort | xargs cat >../all
			grep -v ^env_vars ../all | tr -d ' \n' | fold; grep ^env_vars ../all | grep -o '"[^"]*"' | sort
		}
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
