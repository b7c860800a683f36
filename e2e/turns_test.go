package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// heldTest is a test job that says where it runs, then waits for a line.
const heldTest = `jobs.test = 'basename "$PWD" > "$PIPES/started"; read go < "$PIPES/go"'` + "\n"

func TestASecondDoneTakesTheFirstOnesReceipt(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, heldTest)
	started, release := follow(t, r.pipe("started")), r.pipe("go")
	first, second, impatient := r.done(), r.done(), r.done()
	firstOutput := startFollowing(t, first)
	started.until("app")
	secondOutput, impatientOutput := startFollowing(t, second), startFollowing(t, impatient)
	secondOutput.until(fmt.Sprintf("Waiting for `git discern done` in .*pid %d", first.Process.Pid))

	impatientOutput.until("Waiting for")
	_ = impatient.Process.Signal(syscall.SIGINT)
	awaitExit(t, impatient, impatientOutput, 130)

	fmt.Fprintln(release)
	awaitExit(t, first, firstOutput, 0, "receipt recorded")
	awaitExit(t, second, secondOutput, 0, "has a current receipt")
}

func TestEnsureWaitsForTheGate(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, heldTest+"repository.ensure = 'true'\n")
	started, release := follow(t, r.pipe("started")), r.pipe("go")
	gate := r.done()
	gateOutput := startFollowing(t, gate)
	started.until("app")
	ensure := exec.CommandContext(t.Context(), filepath.Join(binDir, "git-discern-worktree"), "ensure")
	ensure.Dir, ensure.Env = r.dir, r.env
	ensureOutput := startFollowing(t, ensure)
	ensureOutput.until("Waiting for `git discern done`")

	fmt.Fprintln(release)
	awaitExit(t, gate, gateOutput, 0, "receipt recorded")
	awaitExit(t, ensure, ensureOutput, 0, "is ready")
}

func TestAKilledRunFreesItsTurn(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'test -e "$PIPES/ran" || { : > "$PIPES/ran"; echo up > "$PIPES/started"; sleep 600; }'`)
	started := follow(t, r.pipe("started"))
	first, second := r.done(), r.done()
	firstOutput := startFollowing(t, first)
	started.until("up")
	secondOutput := startFollowing(t, second)
	secondOutput.until("Waiting for")
	_ = first.Process.Kill()
	awaitExit(t, first, firstOutput, -1)
	awaitExit(t, second, secondOutput, 0, "1 ok", "receipt recorded")
}

func TestSlotsCapTestStagesAcrossWorktrees(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, heldTest+"jobs.lint = 'true'\ngate.concurrent_test_runs = 1\ngate.observe = false\n")
	r.sh("git worktree add -q ../task; echo one > edit; echo two > ../task/edit")
	started, release := follow(t, r.pipe("started")), r.pipe("go")
	first, second := r.done(), r.in("task").done()
	firstOutput := startFollowing(t, first)
	started.until("app")

	// Only the test jobs wait.
	secondOutput := startFollowing(t, second)
	secondOutput.until("Waiting for `git discern done` in .*/app ")
	secondOutput.until(`ok +lint`)

	fmt.Fprintln(release)
	awaitExit(t, first, firstOutput, 0)
	started.until("task")
	fmt.Fprintln(release)
	awaitExit(t, second, secondOutput, 0)
	if left := r.sh("cat edit ../task/edit; git stash list"); left != "one\ntwo\n" {
		t.Errorf("edits and stash: %q", left)
	}
}

func TestTheJobThatFailedLastStartsFirst(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, "gate.max_parallel = 1\n[jobs]\nlint = 'true'\ntypecheck = 'true'\ntest = 'false'\n")
	if out := r.sh("! git discern done --rerun > /dev/null; ! git discern done --rerun"); !strings.HasPrefix(out, "failed    test") {
		t.Error(out)
	}
}
