package e2e

import (
	"slices"
	"testing"
)

// A faultCase is a command that changes things, and the site in which it meets faults.
type faultCase struct {
	name, config string
	// prepare is nil for a command that needs a clean tree.
	prepare func(*faultSite)
	// command runs in repo/, and so does all else.
	command string
	// ends are the errors that a second run may end with; the first is that of
	// a run with no fault, and the rest say that the first run had finished.
	ends []string
	// safe is a script that fails if work is lost, or the trunk is red.
	safe string
	// then is a script that goes on from the second run, and fails unless the state that it left is right.
	then string
}

// Every case has these in the main checkout, and none may touch them.
const (
	faultLeaveWork = `echo mine >>notes; echo mine >untracked; echo mine >ignored.log; echo mine >staged; git add staged`
	faultFindWork  = `for file in notes untracked ignored.log staged; do grep -q mine $file; done; git diff --cached --name-only | grep -qx staged`
	faultChange    = `seq 3000 >edited; git rm -q removed; mkdir sub; echo one >sub/one`
)

// faultHolds fails unless a branch still has a commit with each subject.
func faultHolds(subjects string) string {
	return `for subject in ` + subjects + `; do git log --branches --format=%s | grep -qx $subject; done; test -z "$(git ls-tree main bad)"`
}

var faultCases = slices.Concat(lifecycleFaultCases, recordFaultCases)

var lifecycleFaultCases = []faultCase{
	{
		name: "accept", config: faultConfig, command: "accept one", ends: []string{"", "unknown_name"}, safe: faultHolds("one"),
		prepare: func(s *faultSite) { s.sh(s.task("one", faultChange), "git discern done") },
	},
	{
		name: "accept_moved_trunk", config: faultConfig, command: "accept one", ends: []string{"", "unknown_name"}, safe: faultHolds("one moved"),
		prepare: func(s *faultSite) {
			s.task("one", faultChange)
			s.sh("repo", "echo moved >moved; git add moved; git commit -qm moved")
		},
	},
	{
		name: "accept_batch", config: faultConfig, command: "accept one red two", ends: []string{"rejected", "unknown_name"}, safe: faultHolds("one red two"),
		prepare: func(s *faultSite) {
			s.task("one", faultChange)
			s.task("red", "echo >bad")
			s.task("two", "echo two >two")
		},
	},
	{
		name: "undo", config: faultConfig, command: "undo one", ends: []string{"", "nothing_to_undo"}, safe: faultHolds("one two"),
		prepare: func(s *faultSite) {
			s.task("one", faultChange)
			s.task("two", "echo two >two")
			s.sh("repo", "git discern accept one two")
		},
	},
	{
		name: "update_rebase", config: faultConfig, command: "update --rebase -C ../repo.worktrees/two", ends: []string{""}, safe: faultHolds("two"),
		prepare: func(s *faultSite) {
			s.task("one", faultChange+"; git commit -qam begin")
			s.sh("repo", `git discern start two --from one -- sh -c 'echo two >>edited; git commit -qam two; echo mine >ignored.log'`)
			s.sh("repo", "git discern accept one --squash")
		},
	},
	{
		name: "start", config: faultConfig, command: "start one", ends: []string{"", "name_taken"}, safe: "grep -q secret .env",
		prepare: func(*faultSite) {},
	},
	{
		name: "drop", config: faultConfig, command: "worktree drop one", ends: []string{"", "unknown_name"}, safe: faultHolds("one"),
		prepare: func(s *faultSite) {
			s.task("one", faultChange)
			s.sh("repo", "git merge -q agent/one")
		},
	},
	{
		name: "drop_force", config: faultConfig, command: "worktree drop --force one", ends: []string{"", "unknown_name"},
		safe: `saved=$(git for-each-ref --count=1 --format='%(refname)' refs/discern/dropped)
			for file in sub/one edited untracked; do
				grep -qs one ../repo.worktrees/one/$file || git show "${saved:?}:$file" | grep -q one
			done
			cat ../repo.worktrees/one/.env .git/discern/saved/*/.env 2>/dev/null | grep -q one`,
		prepare: func(s *faultSite) { s.sh(s.task("one", faultChange), "echo one | tee edited untracked .env") },
	},
	{
		name: "pin", config: faultConfig + faultStandard, command: "standards --pin", ends: []string{""},
		safe: `grep -q 'limit *= [15]$' discern.toml; grep -q 'size 5' discern.toml`,
	},
	{
		name: "setup", command: "setup", ends: []string{""}, safe: "grep -q mine AGENTS.md; grep -q mine .claude/settings.json",
		prepare: func(s *faultSite) { s.sh("repo", faultHostFiles) },
	},
	{
		name: "uninstall", command: "uninstall", ends: []string{""}, safe: "grep -q mine AGENTS.md; grep -q mine .claude/settings.json; test -s discern.toml",
		prepare: func(s *faultSite) {
			s.sh("repo", faultHostFiles+"; git discern setup; git discern setup hooks; git add -A; git commit -qm setup; git discern start one")
		},
	},
}

func (c faultCase) site(t *testing.T) *faultSite {
	s := newFaultSite(t, c.config)
	if c.prepare != nil {
		c.prepare(s)
		s.sh("repo", faultLeaveWork)
	}
	return s
}

// checkSafe holds at any moment at which no process is at work.
func (c faultCase) checkSafe(s *faultSite) {
	s.t.Helper()
	s.checkGit()
	if s.sh("repo", c.safe); c.prepare != nil {
		s.sh("repo", faultFindWork)
	}
}

// checkEnd wants a second run to have ended where a single run with no fault does.
func (c faultCase) checkEnd(s *faultSite, want []string) {
	s.t.Helper()
	c.checkSafe(s)
	s.checkPicture(want)
	if c.then != "" {
		s.sh("repo", c.then)
	}
}
