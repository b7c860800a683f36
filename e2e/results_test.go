package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestTwoWorktreesThatWantOneResultRunTheJobOnce(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'echo up > "$PIPES/started"; read go < "$PIPES/go"'`)
	r.sh("git worktree add -q ../task")
	started, release := follow(t, r.pipe("started")), r.pipe("go")
	first, second := r.done(), r.in("task").done()
	firstOutput := startFollowing(t, first)
	started.until("up")
	secondOutput := startFollowing(t, second)
	secondOutput.until("Waiting for `git discern done` in .*/app .*running test")

	fmt.Fprintln(release)
	awaitExit(t, first, firstOutput, 0, "1 ok")
	awaitExit(t, second, secondOutput, 0, "1 replayed", "receipt recorded")
}

func TestAWorktreeThatWaitsRunsTheJobIfTheOtherIsKilled(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.test = 'mkdir "$PIPES/ran" || exit 0; echo up > "$PIPES/started"; sleep 600'`)
	r.sh("git worktree add -q ../task")
	started := follow(t, r.pipe("started"))
	first, second := r.done(), r.in("task").done()
	firstOutput := startFollowing(t, first)
	started.until("up")
	secondOutput := startFollowing(t, second)
	secondOutput.until("Waiting for")
	_ = first.Process.Kill()
	awaitExit(t, first, firstOutput, -1)
	awaitExit(t, second, secondOutput, 0, "1 ok", "receipt recorded")
}

func TestAPassOutlivesCtrlC(t *testing.T) {
	t.Parallel()
	r := newLiveRepo(t, `jobs.lint = 'true'`+"\n"+heldTest)
	started, release := follow(t, r.pipe("started")), r.pipe("go")
	first, second := exec.CommandContext(t.Context(), "git", "discern", "done"), r.done()
	first.Dir, first.Env, first.SysProcAttr = r.dir, r.env, &syscall.SysProcAttr{Setpgid: true}
	firstOutput := startFollowing(t, first)
	started.until("app")
	firstOutput.until(`ok +lint`)
	// As from a terminal, the signal goes to Git too, which sends it to the tool once more.
	_ = syscall.Kill(-first.Process.Pid, syscall.SIGINT)
	awaitExit(t, first, firstOutput, -1, "cancelled test")

	fmt.Fprintln(release)
	awaitExit(t, second, startFollowing(t, second), 0, "replayed  lint", "1 ok, 1 replayed")
}

func TestAJobThatUsedAServerIsNotCompletelyObserved(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux watches jobs")
	}
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		if client, err := server.Accept(); err == nil {
			_ = client.Close()
		}
	}()
	r := newLiveRepo(t, fmt.Sprintf(`jobs.test = '! git ls-remote git://%s/app'`, server.Addr()))
	want := `"observed":false,"observed_reason":"it used a server that it did not start: ` + server.Addr().String()
	if reply := r.sh("git discern done --json"); !strings.Contains(reply, want) {
		t.Errorf("got %s", reply)
	}
	if reply := r.sh("git discern why test --json"); !strings.Contains(reply, `"kind":"age"`) {
		t.Errorf("the pass has no age: %s", reply)
	}
}
