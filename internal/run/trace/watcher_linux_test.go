package trace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
)

func init() {
	programs["detach"] = func([]string) error {
		_, err := unix.Setsid()
		fmt.Println("up")
		_, _ = os.ReadFile("silent")
		return err
	}
	programs["ptrace"] = func([]string) error { return ptrace(unix.PTRACE_TRACEME, 0, 0) }
	programs["listen"] = func([]string) error {
		const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, 1)
		return errno
	}
	programs["ring"] = func([]string) error {
		var parameters [120]byte
		//nolint:gosec // x/sys has no wrapper for this call.
		_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 256, uintptr(unsafe.Pointer(&parameters)), 0)
		fmt.Print(errno)
		return nil
	}
	programs["chroot"] = func([]string) error {
		_ = unix.Chroot("/")
		return nil
	}
	programs["signals"] = statUnderSignals
	programs["interrupt"] = interruptAnOpen
	programs["watch"] = func(args []string) error {
		return New(Options{}).Run(context.Background(), proc.Script{Text: args[0], Env: os.Environ()})
	}
}

// pester sends the calling thread signals without end, whose handler does not ask for calls to start again.
func pester() {
	const restarts = 0x1000_0000
	var action struct{ handler, flags, restorer, mask uint64 }
	//nolint:gosec // x/sys has no wrapper for this call.
	at := unsafe.Pointer(&action)
	_, _, _ = unix.Syscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGWINCH), 0, uintptr(at), 8, 0, 0)
	action.flags &^= restarts
	_, _, _ = unix.Syscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGWINCH), uintptr(at), 0, 8, 0, 0)
	runtime.LockOSThread()
	go func(thread int) {
		// The signals keep pace with the thread, so that a slow machine gets on too.
		for last, idle := int64(0), 0; ; idle++ {
			if now := rounds.Load(); now != last || idle > 100 {
				last, idle = now, 0
				_ = unix.Tgkill(os.Getpid(), thread, unix.SIGWINCH)
			}
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil)
		}
	}(unix.Gettid())
}

var rounds atomic.Int64

func statUnderSignals([]string) error {
	pester()
	for rounds.Add(1) < 1000 {
		file, err := unix.Open("/dev/null", unix.O_RDONLY, 0)
		if err = errors.Join(err, unix.Close(file), unix.Stat(".", new(unix.Stat_t))); err != nil {
			return err
		}
	}
	return nil
}

func interruptAnOpen([]string) error {
	pester()
	if _, err := unix.Open("silent", unix.O_RDONLY, 0); !errors.Is(err, unix.EINTR) {
		return fmt.Errorf("the open ended with %w", err)
	}
	return nil
}

func TestASignalCutsOnlyWhatItWouldUnwatched(t *testing.T) {
	t.Parallel()
	s := newSite(t, `mkfifo silent`)
	s.watch(`"$SELF" signals; "$SELF" interrupt`)
	s.watch(`i=0; while [ $i -lt 300 ]; do true & true & [ -p silent ]; [ -p silent ]; i=$((i + 1)); done; wait`)
}

func TestTheShellIsAsItWouldBe(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	const describe = `{ ls /proc/$$/fd; ulimit -n; grep ^Sig[BIC] /proc/self/status; echo "$? $#"; } >>`
	s.plain("exec 3>&-; " + describe + "plain") // No script inherits that descriptor.
	s.watch(describe + "watched")
	s.plain(`diff plain watched >&2`)
	for script, want := range map[string]int{"exit 3": 3, "kill -TERM $$": 143, "kill -KILL $$": 137, "exec false": 1} {
		if _, err := s.try(t.Context(), script); proc.ExitStatus(err) != want {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestAStoppedProcessStaysStopped(t *testing.T) {
	t.Parallel()
	newSite(t, "").watch(`sh -c 'kill -STOP $$; test -e continued' &
		until grep -q '^State:.[tT]' /proc/$!/status && sleep 0.1 && grep -q '^State:.[tT]' /proc/$!/status; do :; done
		touch continued; kill -CONT $!; wait $!`)
}

func TestWhatCannotBeWatchedEndsTheJob(t *testing.T) {
	t.Parallel()
	cases := map[string]string{
		`"$SELF" ptrace`:     "traces its own processes",
		`"$SELF" listen`:     "seccomp listener",
		`"$SELF" watch true`: "traces its own processes",
	}
	s := newSite(t, `mkfifo silent`)
	if os.Geteuid() == 0 {
		s.plain(`cp /bin/sh setuid; chown 1 setuid; chmod u+s setuid; cp /bin/sh own; chmod u+s own`)
		s.watch(`./own -c :`)
		cases[`./setuid -c :`] = "setuid, which is setuid"
	}
	for script, want := range cases {
		seen, err := s.try(t.Context(), `echo >written; cat silent & `+script+` || :; echo >late`)
		if !errors.Is(err, ErrUnfaithful) || !strings.Contains(seen.Unfaithful, want) {
			t.Errorf("%s: %v: %s", script, err, seen.Unfaithful)
		}
		if seen.Paths[s.dir+"/written"] == nil || seen.Paths[s.dir+"/late"] != nil {
			t.Errorf("%s: %s", script, s.uses(seen.Paths))
		}
	}
}

func TestWhatIsUnseenIsAGap(t *testing.T) {
	t.Parallel()
	s := newSite(t, `"$SELF" ring >plain`)
	for script, want := range map[string]string{`"$SELF" ring >watched`: "io_uring", `"$SELF" chroot`: "sandbox"} {
		seen, err := s.try(t.Context(), script)
		if err != nil || !strings.Contains(strings.Join(seen.Gaps, ""), want) {
			t.Errorf("%s: %v, %q", script, err, seen.Gaps)
		}
	}
	s.plain(`diff plain watched >&2`)

	s.plain(`cp "$SELF" node; cp "$SELF" renamed; echo uv_use_io_uring | tr a-z A-Z >>renamed`)
	s.watch(`for program in node renamed; do ./$program ring | grep -q 'not implemented'; done`)
}

// A process that holds the pipe "alive" open has not ended.
const startDaemon = `"$SELF" detach >alive & `

func TestADaemonIsEndedAndReported(t *testing.T) {
	t.Parallel()
	s := newSite(t, `mkfifo silent alive go`)
	end := s.start(t.Context(), startDaemon+`: <go`)
	alive := bufio.NewReader(s.open("alive", os.O_RDONLY))
	_, _ = alive.ReadString('\n')
	s.plain(`: >go`)
	if seen, _ := end(); !strings.Contains(seen.Unfaithful, "daemon") {
		t.Errorf("got %+v", seen.Unfaithful)
	}
	_, _ = io.ReadAll(alive)
}

func TestADaemonMayServeTheNextScript(t *testing.T) {
	t.Parallel()
	s := newSite(t, `mkfifo silent alive`)
	w := New(Options{})
	for _, script := range []string{startDaemon + `read up <alive; sleep 600 &`, `: >silent`} {
		if err := w.Run(t.Context(), s.script(script)); err != nil {
			t.Fatal(err)
		}
	}
	if seen := w.Finish(t.Context()); seen.Unfaithful != "" {
		t.Error(seen.Unfaithful)
	}
}

func TestCancellingEndsEveryProcess(t *testing.T) {
	t.Parallel()
	s := newSite(t, `mkfifo silent alive`)
	ctx, cancel := context.WithCancel(t.Context())
	end := s.start(ctx, `trap 'touch tidied; exit' TERM; `+startDaemon+`wait`)
	alive := bufio.NewReader(s.open("alive", os.O_RDONLY))
	_, _ = alive.ReadString('\n')
	cancel()
	seen, err := end()
	if !errors.Is(err, context.Canceled) || seen.Unfaithful != "" {
		t.Errorf("%v %s", err, seen.Unfaithful)
	}
	_, _ = io.ReadAll(alive)
	s.plain(`test -e tidied`)
}

func TestAWatcherThatIsKilledLeavesNoProcess(t *testing.T) {
	t.Parallel()
	s := newSite(t, `mkfifo silent alive`)
	s.plain(`"$SELF" watch '` + startDaemon + `wait' & { read up; kill -KILL $!; cat; } <alive`)
}

func TestJobsAreWatchedSideBySide(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	var ends []func() (*Trace, error)
	for i := range 8 {
		script := fmt.Sprintf(`for i in 1 2 3; do : >%d & done; wait; exit %[1]d`, i)
		ends = append(ends, s.start(t.Context(), script))
		s.plain("true") // This child must not be taken for a tracee.
	}
	for i, end := range ends {
		seen, err := end()
		if got := s.uses(seen.Paths); proc.ExitStatus(err) != i || got != fmt.Sprint(i, ":Created") {
			t.Errorf("job %d: %v, %s", i, err, got)
		}
	}
}
