package proc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"
	"testing"
)

// detach is the test's executable as a daemon. It lives until its input ends.
func detach() {
	if _, err := syscall.Setsid(); err != nil {
		panic(err)
	}
	fmt.Println("up")
	_, _ = io.ReadAll(os.Stdin)
	fmt.Println("spared")
}

// A daemon's output ends when it does.
type daemon struct {
	input   *os.File
	printed *bufio.Reader
	script  Script
}

// newDaemon makes a script in which `daemon` starts one in the background.
func newDaemon(t *testing.T, prefix, text string) *daemon {
	t.Helper()
	printed, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = printed.Close(), stdin.Close(), input.Close() })
	self, _ := os.Executable()
	text = `exec 4<&0; self=$1; daemon() { ` + prefix + ` "$self" detach <&4 & }; ` + text
	script := Script{Text: text, Args: []string{self}, Stdin: stdin, Output: output}
	return &daemon{input: input, printed: bufio.NewReader(printed), script: script}
}

func (d *daemon) awaitStart() { _, _ = d.printed.ReadString('\n') }

func (d *daemon) wasSpared() bool {
	_, _ = d.script.Output.Close(), d.input.Close()
	rest, _ := io.ReadAll(d.printed)
	return string(rest) == "spared\n"
}

func TestADaemonEndsWithAScriptThatIsCutShort(t *testing.T) {
	var s Supervisor
	defer s.Close()
	for name, d := range map[string]*daemon{
		"an orphan":                   newDaemon(t, "", "(daemon); sleep 600"),
		"a child with no environment": newDaemon(t, "env -i", "daemon; wait"),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			d.awaitStart()
			cancel()
		}()
		if err := s.Run(ctx, d.script); err == nil || d.wasSpared() {
			t.Errorf("%s was spared: %v", name, err)
		}
	}
}

func TestAServerEndsWithItsOwnerOnly(t *testing.T) {
	var s Supervisor
	defer s.Close()
	owner := MarkOf(t.TempDir())
	start := func(prefix string, owner Mark) *daemon {
		d := newDaemon(t, prefix, "daemon")
		d.script.LeaveRunning, d.script.Owner = true, owner
		if err := s.Run(t.Context(), d.script); err != nil {
			t.Fatal(err)
		}
		d.awaitStart()
		return d
	}
	own, bare, others := start("", owner), start("env -i", owner), start("", MarkOf(t.TempDir()))
	EndServers(owner)
	if own.wasSpared() || !others.wasSpared() {
		t.Error("the wrong server was ended")
	}
	if runtime.GOOS == "linux" && bare.wasSpared() {
		t.Error("a server with no environment was spared")
	}
}

func TestASparedProcessKeepsItsAncestors(t *testing.T) {
	const server, worker, tmux, shell = 10, 11, 20, 21
	all := table{
		server: {parent: 1, session: 9}, worker: {parent: server, session: worker},
		tmux: {parent: 1, session: tmux}, shell: {parent: tmux, session: shell},
		22: {parent: shell, session: 22}, 30: {parent: 1, session: 30},
	}
	sessions := all.sessionsFrom(func(id int) bool { return id == server || id == tmux }, []int{shell})
	if slices.Sort(sessions); !slices.Equal(sessions, []int{9, worker}) {
		t.Errorf("got %v", sessions)
	}
}
