package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// A workKind is one place in which a worktree can hold the only copy of something.
type workKind struct {
	name string
	// plant runs in the task. `put FILE` writes bytes that exist nowhere else.
	plant string
	// onDisk is work that deleting the folder by hand destroys.
	onDisk bool
	// unfinished work takes --force, and unsavable work keeps the worktree even then.
	unfinished, unsavable bool
	// ends says that it leaves an operation under way, so no other such kind can follow.
	ends bool
}

// workKinds are planted in this order, which has those that need a clean tree first.
var workKinds = []workKind{
	{name: "branch's reflog", plant: `put old; save; git reset -q --hard HEAD^; git reflog expire --expire=all HEAD; git reset -q`},
	{name: "commit", plant: `put committed; save`},
	{name: "reverted", plant: `put spike; save; git revert --no-edit HEAD`},
	{name: "amended", plant: `put draft; save; echo final >draft; git commit -qa --amend -m final`},
	{name: "reset", plant: `put undone; save; git reset -q --hard HEAD^`},
	{name: "detached", plant: `git switch -q --detach; put loose; save; git switch -q agent/one`},
	{name: "private ref", plant: `put mark; git add mark; git update-ref refs/worktree/mark $(git stash create); git reset -q --hard`},
	{name: "stash", plant: `put notes; git stash -q`},
	{name: "submodule reflog", plant: `cd lib; put tried; save; git checkout -q HEAD^`},
	{name: "submodule branch", plant: `cd lib; git switch -qc side; put side; save; git checkout -q HEAD^`},
	{name: "submodule stash", plant: `cd lib; put code; git stash -q; echo later >code; git stash -q`},
	{name: "submodule commit", plant: `(cd lib; put pinned; save); save`, unfinished: true},
	{name: "rebase", plant: `diverge; put notes; ! git rebase --autostash rival`, unfinished: true, ends: true},
	{name: "applied rebase", plant: `diverge; put notes; ! git rebase --apply --autostash rival`, unfinished: true, ends: true},
	{name: "merge", plant: `diverge; put notes; ! git merge --autostash rival`, unfinished: true, ends: true},
	{name: "staged", plant: `put staged; git add staged; echo later >staged`, unfinished: true},
	{name: "edit", plant: `put removed`, onDisk: true, unfinished: true},
	{name: "untracked", plant: `mkdir new; put "new/$(printf 'odd \n"name')"`, onDisk: true, unfinished: true},
	{name: "submodule edit", plant: `put lib/untracked`, onDisk: true, unfinished: true},
	{name: "included", plant: `put .env`, onDisk: true},
	{name: "ignored", plant: `mkdir -p private/deep; put "private/deep/$(printf 'odd \n"name')"`, onDisk: true},
	{name: "ignored in a submodule", plant: `mkdir lib/private; put lib/private/notes`, onDisk: true},
	{name: "ignored in a clone", plant: `git clone -q ../../lib deps/clean; mkdir deps/clean/private; put deps/clean/private/notes`, onDisk: true},
	{name: "unread", plant: `put unread.log`, onDisk: true},
	{name: "nested in an install", plant: `git init -q deps/node_modules; cd deps/node_modules; put patch; save`, onDisk: true, unsavable: true},
	{name: "nested commit", plant: `git init -q deps/own; cd deps/own; put patch; save`, onDisk: true, unsavable: true},
	{name: "nested edit", plant: `git clone -q ../../lib deps/clone; put deps/clone/code`, onDisk: true, unsavable: true},
}

const (
	removalSetup = `git init -q ../lib; echo code >../lib/code; echo private/ >../lib/.gitignore; git -C ../lib add .; git -C ../lib commit -qm lib
		printf 'deps/\nprivate/\n' >>.gitignore
		git submodule add -q ../lib lib; git commit -qam lib`
	// Each file holds a line end and bytes that a conversion would change.
	plantFunctions = `put() { printf '%s\r\n\377\n' "$KIND" >"$1"; git hash-object --no-filters -- "$1" >"$ID"; }
		save() { git add -A; git commit -qm "$KIND"; }
		diverge() { git switch -qc rival; echo theirs >edited; save; git switch -q agent/one; echo ours >edited; save; }
		`
)

// TestRemovalLosesNothing fills a task with kinds of work, removes it each way,
// and finds every byte again after Git has thrown away all that no ref holds.
func TestRemovalLosesNothing(t *testing.T) {
	t.Parallel()
	seeds := 2
	if faultsInFull() {
		seeds = 40
	}
	for _, way := range []string{"accept one", "accept one --squash", "worktree drop one", "worktree drop one --force", "worktree prune"} {
		for seed := range seeds {
			t.Run(fmt.Sprintf("%s/%d", way, seed), func(t *testing.T) {
				t.Parallel()
				checkRemoval(newFaultSite(t, "jobs.test = 'true'\ngate.unread = 'unread.log'"), way, chooseKinds(way, uint64(seed))) //nolint:gosec // It is small.
			})
		}
	}
}

// chooseKinds takes, for the first seed, all that a way can save by itself.
func chooseKinds(way string, seed uint64) (kinds []workKind) {
	random := rand.New(rand.NewPCG(seed, uint64(len(way))))
	savesAll, isUnderWay := strings.HasSuffix(way, "--force") || way == "worktree prune", false
	for _, kind := range workKinds {
		chosen := random.IntN(2) == 0 && (!kind.unsavable || random.IntN(3) == 0)
		if seed == 0 {
			chosen = !kind.unsavable && (savesAll || !kind.unfinished)
		}
		if destroyed := kind.onDisk && way == "worktree prune"; chosen && !destroyed && (!kind.ends || !isUnderWay) {
			kinds, isUnderWay = append(kinds, kind), isUnderWay || kind.ends
		}
	}
	return kinds
}

func checkRemoval(s *faultSite, way string, kinds []workKind) {
	s.sh("repo", removalSetup)
	task := s.task("one", "echo one >one")
	for i, kind := range kinds {
		s.t.Log(kind.name)
		s.sh(task, fmt.Sprintf("KIND=%q ID=%q\n", kind.name, s.path(fmt.Sprint("id", i)))+plantFunctions+kind.plant)
	}
	switch way {
	case "worktree drop one":
		s.sh("repo", "git merge -q --squash agent/one; git commit -qm squashed")
	case "worktree prune":
		s.must(os.RemoveAll(s.path(task)))
	}
	isListed := func() bool { return strings.Contains(s.sh("repo", "git worktree list"), "worktrees/one") }
	has := func(is func(workKind) bool) bool { return slices.ContainsFunc(kinds, is) }
	said := s.sh("repo", "git discern "+way+" --json || :")
	unsavable := has(func(kind workKind) bool { return kind.unsavable })
	needsForce := has(func(kind workKind) bool { return kind.unfinished }) && way != "worktree prune" && !strings.HasSuffix(way, "--force")
	if isListed() != (unsavable || needsForce) {
		s.t.Fatalf("the worktree is listed: %v\n%s", isListed(), said)
	}
	if unsavable {
		s.sh("repo", "! git discern worktree drop one --force")
		// The user rescues it, as advised.
		s.sh(task, `for dir in deps/*; do git -C $dir add -Af; git -C $dir commit -q --allow-empty -m saved
			git fetch -q ./$dir HEAD:refs/rescued/$dir; done; rm -rf deps`)
	}
	if isListed() {
		said += s.sh("repo", "git discern worktree drop one --force --json")
	}
	for ref := range strings.FieldsSeq(s.sh("repo", "git for-each-ref --format='%(refname)' refs/discern/dropped")) {
		if !strings.Contains(said, ref) {
			s.t.Errorf("%s is not named in %s", ref, said)
		}
	}
	// A branch that stays keeps its reflog.
	kept := s.sh("repo", `git reflog expire --expire=all HEAD refs/heads/main
		git -c gc.reflogExpire=never -c gc.reflogExpireUnreachable=never gc -q --prune=now
		git rev-list --objects --all --reflog
		test ! -e .git/discern/saved || find .git/discern/saved -type f -exec git hash-object --no-filters -- {} +`)
	for i, kind := range kinds {
		if !strings.Contains(kept, strings.TrimSpace(s.sh(".", fmt.Sprint("cat id", i)))) {
			s.t.Errorf("lost: %s\n%s", kind.name, said)
		}
	}
}
