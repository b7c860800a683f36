package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestRandomLandings works on stacks of tasks at random. Its oracle is the set of changes that each task still
// wants: after every step the trunk must have just those that landed, and no trace of one that was taken back before.
func TestRandomLandings(t *testing.T) {
	t.Parallel()
	const length = 45
	model{steps: 3 * length, length: length, play: playLandings, shows: []string{"accept: ok"}}.run(t)
}

func playLandings(t *testing.T, tr trial) tally {
	y := newYard(t, tr)
	defer func() {
		if t.Failed() {
			t.Log("the steps:\n" + strings.Join(y.steps, "\n"))
			t.Log(y.sh("repo", "git log --graph --branches --name-status --format='%h%d %s'"))
		}
	}()
	for y.tally["steps"] < tr.steps && !t.Failed() {
		if y.step() {
			y.tally["steps"]++
			y.checkTrunk()
		}
	}
	return y.tally
}

// A change is a file of its own if it is odd, and otherwise a line of a file that all tasks edit.
type change int

const mostChanges = 120

func (c change) String() string { return fmt.Sprintf("change%03d", int(c)) }

// script makes the change, or takes it back.
func (c change) script(isWanted bool) string {
	switch {
	case c%2 == 1 && isWanted:
		return fmt.Sprintf("echo %s >%[1]s; ", c)
	case c%2 == 1:
		return fmt.Sprintf("rm -f %s; ", c)
	case isWanted:
		return fmt.Sprintf("sed 's/^slot%d:.*/slot%[1]d:%s/' lines >new; mv new lines; ", int(c), c)
	}
	return fmt.Sprintf("sed 's/^slot%d:.*/slot%[1]d:/' lines >new; mv new lines; ", int(c))
}

// changes are never edited, so that tasks and landings can share them.
type changes map[change]bool

func (s changes) sorted() []change { return slices.Sorted(maps.Keys(s)) }

// moved returns s with the difference that leads from one set to another.
func (s changes) moved(from, to changes) changes {
	next := changes{}
	for c := range s {
		if !from[c] || to[c] {
			next[c] = true
		}
	}
	for c := range to {
		if !from[c] {
			next[c] = true
		}
	}
	return next
}

// scriptFrom leads from one set of changes to another.
func scriptFrom(from, to changes) (script string) {
	for _, c := range from.moved(nil, to).sorted() {
		if from[c] != to[c] {
			script += c.script(to[c])
		}
	}
	return script
}

// A yardTask is what the oracle knows of a task.
type yardTask struct {
	name, branch string
	parent       *yardTask
	isGone       bool
	// wants are its own changes at its tip, and landed those that the trunk has of it.
	wants, landed changes
	// at has what it wanted at each commit that has been its tip.
	at map[string]changes
	// before has what it wanted before each of its last commits, back to its last update.
	before []changes
	// hasReset says that it has left commits with nothing in their place.
	hasReset bool
	// hasUnrecorded says that the trunk has got its work from a forge, and undoneAt is its tip when that was undone.
	hasUnrecorded bool
	landedAt      string
	undoneAt      string
	// knows are the tasks that it has taken commits from.
	knows []*yardTask
}

func (task *yardTask) dir() string { return "repo.worktrees/" + task.name }

// A yardLanding is what one accept did to each task's landed changes.
type yardLanding map[*yardTask][2]changes

// A yard is a repository with tasks, and the oracle's view of it.
type yard struct {
	*faultSite
	random *rand.Rand
	tasks  []*yardTask
	// trunk has the changes that it must have. published has all that its history may show.
	trunk, published changes
	landings         []yardLanding
	lastChange       change
	steps            []string
	tally            tally
}

func newYard(t *testing.T, tr trial) *yard {
	y := &yard{faultSite: newFaultSite(t, "jobs.test = 'true'\n"), random: tr.random, published: changes{}, tally: tally{}}
	y.env = append(y.env, tr.environment()...)
	var lines strings.Builder
	for c := 2; c <= mostChanges; c += 2 {
		fmt.Fprintf(&lines, "above%[1]d\nslot%[1]d:\nbelow%[1]d\n", c)
	}
	y.must(os.WriteFile(y.path("repo", "lines"), []byte(lines.String()), 0o644))
	y.must(os.Mkdir(y.path("failing"), 0o755))
	realGit := y.sh("repo", "git add -A; git commit -qm lines; command -v git")
	y.must(os.WriteFile(y.path("failing", "git"), fmt.Appendf(nil, failingGit, realGit), 0o755))
	return y
}

// failingGit fails its call of the number FAIL_AT, either in place of the work or after it.
const failingGit = `#!/bin/sh
n=1; until mkdir "$CALLS/$n" 2>/dev/null; do n=$((n + 1)); done
test $n = "$FAIL_AT" || exec %[1]s "$@"
test "$FAIL_WHEN" = before || %[1]s "$@"
echo "fatal: made to fail: $*" >&2; exit 128
`

func (y *yard) note(format string, args ...any) {
	y.steps = append(y.steps, fmt.Sprintf(format, args...))
}

func (y *yard) newChange() changes {
	y.lastChange++
	return changes{y.lastChange: true}
}

func (y *yard) living() []*yardTask {
	return slices.DeleteFunc(slices.Clone(y.tasks), func(task *yardTask) bool { return task.isGone })
}

func (y *yard) tip(task *yardTask) string { return y.sh("repo", "git rev-parse "+task.branch) }

// changesIn finds the changes that a script prints.
func (y *yard) changesIn(dir, script string) changes {
	found := changes{}
	for word := range strings.FieldsSeq(y.sh(dir, script+" | grep -o 'change[0-9][0-9][0-9]' || true")) {
		n, _ := strconv.Atoi(strings.TrimPrefix(word, "change"))
		found[change(n)] = true
	}
	return found
}

func (y *yard) checkTrunk() {
	if got := y.changesIn("repo", "git grep -h change main"); !maps.Equal(got, y.trunk) {
		y.t.Errorf("the trunk has %v, want %v", got.sorted(), y.trunk.sorted())
	}
	for c := range y.changesIn("repo", "git log -m -p --format= main") {
		if !y.published[c] {
			y.t.Errorf("the trunk's history has %s, which was in no commit that landed", c)
		}
	}
	if left := y.sh("repo", "git status --porcelain"); left != "" {
		y.t.Errorf("the trunk's checkout is not clean:\n%s", left)
	}
}

// checkTask wants the task's files to have just those of its own changes that it wants.
func (y *yard) checkTask(task *yardTask) {
	has := y.changesIn(task.dir(), "git grep -h change HEAD")
	for _, once := range task.at {
		for c := range once {
			if has[c] != task.wants[c] {
				y.t.Errorf("%s has %v, and wants %v", task.name, has.sorted(), task.wants.sorted())
				return
			}
		}
	}
}
