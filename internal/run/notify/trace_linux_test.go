package notify

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// The test's own executable is the launcher, and a Go program to be watched.
func TestMain(m *testing.M) {
	err := ServeAsLauncher()
	switch {
	case err != nil:
	case len(os.Args) == 3 && os.Args[1] == "read":
		_, err = os.ReadFile(os.Args[2])
	case len(os.Args) == 4 && os.Args[1] == "dial":
		_, err = net.Dial(os.Args[2], os.Args[3]) //nolint:gosec // The server is the test's own.
	case len(os.Args) == 4 && os.Args[1] == "serve":
		var own net.Listener
		if own, err = net.Listen(os.Args[2], os.Args[3]); err == nil {
			_, err = net.Dial(os.Args[2], own.Addr().String()) //nolint:gosec // As above.
		}
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func watch(t *testing.T, dir, script string) Trace {
	t.Helper()
	if err := Check(t.Context()); err != nil {
		t.Skip(err)
	}
	self, _ := os.Executable()
	var failure error
	seen, err := Watch([]string{dir}, func(launcher *proc.Launcher) {
		failure = proc.Run(t.Context(), launcher.Wrap(proc.Command{Path: "/bin/sh", Args: []string{"-ec", script, self}, Dir: dir, Stderr: os.Stderr}))
	})
	if err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	return seen
}

func TestEachUseIsSeen(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	watch(t, dir, `mkdir -p deep/er listed; touch read probed static deep/beside; ln -s deep/er link; echo : >tool; chmod +x tool`)
	seen := watch(t, dir, `cat read link/../beside; test -f probed; ! test -e absent; echo listed/* >written; ./tool; cd deep; "$0" read ../static`)
	got := map[string]Use{}
	for _, p := range seen.Processes {
		for path, use := range p.Uses {
			got[strings.TrimPrefix(path, dir+"/")] |= use
		}
	}
	delete(got, dir)
	delete(got, "deep")
	got["listed"] &= Listed
	got["tool"] &= Opened
	want := map[string]Use{
		"read": Opened, "link": Opened, "deep/beside": Opened, "probed": Probed, "absent": Probed,
		"listed": Listed, "written": Written, "tool": Opened, "static": Opened,
	}
	if !maps.Equal(got, want) || seen.Unseen != nil {
		t.Errorf("got %v, unseen %q", got, seen.Unseen)
	}
	if !slices.ContainsFunc(seen.Processes, func(p *Process) bool { return filepath.Base(p.Named) == "cat" && p.Uses[dir+"/read"] == Opened }) {
		t.Error("the read is not put down to cat")
	}
}

func TestOnlyAnothersServerIsADaemon(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": dir + "/s"} {
		if seen := watch(t, dir, `"$0" serve `+network+" "+address+"; rm -f s"); seen.Unseen != nil {
			t.Errorf("a job that talks to itself: %q", seen.Unseen)
		}
		daemon, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		seen := watch(t, dir, `"$0" dial `+network+" "+daemon.Addr().String())
		if !slices.Equal(seen.Unseen, []string{"it talked to a daemon at " + daemon.Addr().String()}) {
			t.Errorf("a job that talks to %s: %q", daemon.Addr(), seen.Unseen)
		}
		_ = daemon.Close()
	}
}

func TestADaemonIsEndedAndReported(t *testing.T) {
	dir := t.TempDir()
	seen := watch(t, dir, `mkfifo up; setsid sh -c 'echo $$ >up; exec sleep 600' 2>&- & cat up >pid`)
	written, _ := os.ReadFile(dir + "/pid")
	pid, _ := strconv.Atoi(strings.TrimSpace(string(written)))
	if len(seen.Unseen) != 1 || pid == 0 || proc.EndSessions(pid) {
		t.Errorf("process %d was left, or not reported: %q", pid, seen.Unseen)
	}
}
