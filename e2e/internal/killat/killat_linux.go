// Package killat kills a program at a chosen step, from the outside, so that
// the program under test is the one that is released.
//
// A step is a file or folder that the program has just made, linked, renamed or
// removed, or a process that it has just started, other than a Git that only reads.
//
// What the program starts is let go before it runs, so that the program can watch its jobs as it always does.
package killat

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Ended is the line that follows the steps, once the program is gone.
const Ended = "ended"

// WatchedJob is the step at which a watched job begins to run.
const WatchedJob = "run a watched job"

var onlyReads = regexp.MustCompile(`^git (-c \S+ |--\S+ )*(rev-parse|rev-list|ls-files|ls-tree|for-each-ref|merge-base|cat-file|` +
	`diff\S*|status|log|check-\S+|symbolic-ref|var|version|worktree list|config .*--(list|get\S*))\b`)

// Main is `kill-at N PROGRAM ARGUMENT…`. It prints a line for each step, sends
// SIGKILL at the Nth, prints Ended, and exits when every process that the
// program left has ended by itself. With N = 0 it kills nothing.
func Main() {
	last, err := strconv.Atoi(os.Args[1])
	if err == nil {
		err = (&tracer{last: last, pending: map[int]string{}}).run(os.Args[2:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "kill-at:", err)
		os.Exit(1)
	}
}

type tracer struct {
	program, steps, last int
	// pending has the change that each thread is in the middle of.
	pending map[int]string
}

func (t *tracer) run(argv []string) error {
	runtime.LockOSThread() // The tracer is a thread, not a process.
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return err
	}
	t.program, err = syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{null.Fd(), null.Fd(), null.Fd()}, Sys: &syscall.SysProcAttr{Ptrace: true},
	})
	if err != nil {
		return err
	}
	_, err = unix.Wait4(t.program, nil, 0, nil)
	const options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEVFORK |
		unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEEXEC
	err = errors.Join(err, unix.PtraceSetOptions(t.program, options), unix.PtraceSyscall(t.program, 0), null.Close())
	for err == nil || errors.Is(err, unix.EINTR) {
		var status unix.WaitStatus
		var id int
		switch id, err = unix.Wait4(-1, &status, unix.WALL, nil); {
		case errors.Is(err, unix.ECHILD):
			return nil
		case err == nil && status.Stopped():
			t.serve(id, status)
		case id == t.program:
			fmt.Println(Ended)
		}
	}
	return err
}

// serve lets a stopped thread go on. That fails only if it has been killed.
func (t *tracer) serve(id int, status unix.WaitStatus) {
	signal, isChild := status.StopSignal(), unix.Tgkill(t.program, id, 0) != nil
	var call callInfo
	if signal == atCall {
		call = callOf(id)
	}
	switch {
	case isChild && status.TrapCause() == unix.PTRACE_EVENT_EXEC:
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
		if command := strings.NewReplacer("\x00", " ", "\n", " ").Replace(string(line)); !onlyReads.MatchString(command) {
			t.step("run " + command)
		}
		_ = unix.PtraceDetach(id)
		return
	case isChild:
		// It asks to be traced by the program, and can have only one tracer.
		if call.stop == unix.PTRACE_SYSCALL_INFO_ENTRY && call.value == unix.SYS_PTRACE {
			_ = unix.PtraceDetach(id)
			return
		}
	case call.stop == unix.PTRACE_SYSCALL_INFO_ENTRY:
		t.pending[id] = describe(id, call)
	case call.stop == unix.PTRACE_SYSCALL_INFO_EXIT:
		if call.value >= 0 && t.pending[id] != "" {
			t.step(t.pending[id])
		}
	}
	if slices.Contains([]unix.Signal{atCall, unix.SIGTRAP, unix.SIGSTOP}, signal) {
		signal = 0
	}
	_ = unix.PtraceSyscall(id, int(signal))
}

const atCall = unix.SIGTRAP | 0x80

func (t *tracer) step(what string) {
	if t.steps++; t.last == 0 || t.steps <= t.last {
		fmt.Println(what)
	}
	if t.steps == t.last {
		_ = unix.Kill(t.program, unix.SIGKILL)
	}
}

// callInfo is the kernel's ptrace_syscall_info.
type callInfo struct {
	// stop says whether the call begins or returns.
	stop uint8
	_    [23]byte
	// value is the call's number on entry, and its result on exit.
	value int64
	args  [6]uint64
}

func callOf(id int) (call callInfo) {
	//nolint:gosec // The kernel fills call, and x/sys has no wrapper for this request.
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(id), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	return call
}

// describe is empty for a call that is no step.
func describe(id int, call callInfo) string {
	switch call.value {
	case unix.SYS_OPENAT:
		if call.args[2]&unix.O_CREAT != 0 {
			return "create " + stringAt(id, call.args[1])
		}
	case unix.SYS_MKDIRAT:
		return "mkdir " + stringAt(id, call.args[1])
	case unix.SYS_UNLINKAT:
		return "remove " + stringAt(id, call.args[1])
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return "rename to " + stringAt(id, call.args[3])
	case unix.SYS_LINKAT:
		return "link to " + stringAt(id, call.args[3])
	case unix.SYS_PTRACE:
		if call.args[0] == unix.PTRACE_SEIZE {
			return WatchedJob
		}
	}
	return ""
}

func stringAt(id int, address uint64) string {
	buffer := make([]byte, 256)
	_, _ = unix.PtracePeekData(id, uintptr(address), buffer)
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}
