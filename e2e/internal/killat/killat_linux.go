// Package killat kills a program at a chosen step, from the outside, so that
// the program under test is the one that is released.
//
// A step is a file or folder that the program has just made, renamed or
// removed, or a process that it has just started, other than a Git that only reads.
package killat

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Ended is the line that follows the steps, once the program is gone.
const Ended = "ended"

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
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), stopOnlyAtChanges()); err != nil {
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
		unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESECCOMP
	err = errors.Join(err, unix.PtraceSetOptions(t.program, options), unix.PtraceCont(t.program, 0), null.Close())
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

// stopOnlyAtChanges spares the program a stop at every other call. The filter
// passes from this thread to all that it starts.
func stopOnlyAtChanges() error {
	const load, equal, hasBit, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET, unix.BPF_RET
	const number, thirdArgument = 0, 32
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: equal, K: unix.SYS_MKDIRAT, Jt: 6},
		{Code: equal, K: unix.SYS_UNLINKAT, Jt: 5},
		{Code: equal, K: unix.SYS_RENAMEAT, Jt: 4},
		{Code: equal, K: unix.SYS_RENAMEAT2, Jt: 3},
		{Code: equal, K: unix.SYS_OPENAT, Jf: 3},
		{Code: load, K: thirdArgument},
		{Code: hasBit, K: unix.O_CREAT, Jf: 1},
		{Code: answer, K: unix.SECCOMP_RET_TRACE},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	//nolint:gosec // x/sys has no wrapper for this call.
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}))); errno != 0 {
		return errno
	}
	return nil
}

// serve lets a stopped thread go on. That fails only if it has been killed.
func (t *tracer) serve(id int, status unix.WaitStatus) {
	signal := status.StopSignal()
	switch {
	case status.TrapCause() == unix.PTRACE_EVENT_EXEC && parentOf(id) == t.program:
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
		if command := strings.NewReplacer("\x00", " ", "\n", " ").Replace(string(line)); !onlyReads.MatchString(command) {
			t.step("run " + command)
		}
	case status.TrapCause() == unix.PTRACE_EVENT_SECCOMP && unix.Tgkill(t.program, id, 0) == nil:
		t.pending[id] = describe(id, callOf(id))
		_ = unix.PtraceSyscall(id, 0) // Stop again when the call returns.
		return
	case signal == atReturn && callOf(id).value >= 0:
		t.step(t.pending[id])
	}
	if signal == atReturn || signal == unix.SIGTRAP || signal == unix.SIGSTOP {
		signal = 0
	}
	_ = unix.PtraceCont(id, int(signal))
}

const atReturn = unix.SIGTRAP | 0x80

func parentOf(id int) (parent int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return parent
}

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
	_ [24]byte
	// value is the call's number on entry, and its result on exit.
	value int64
	args  [6]uint64
}

func callOf(id int) (call callInfo) {
	//nolint:gosec // The kernel fills call, and x/sys has no wrapper for this request.
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(id), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	return call
}

func describe(id int, call callInfo) string {
	switch call.value {
	case unix.SYS_OPENAT:
		return "create " + stringAt(id, call.args[1])
	case unix.SYS_MKDIRAT:
		return "mkdir " + stringAt(id, call.args[1])
	case unix.SYS_UNLINKAT:
		return "remove " + stringAt(id, call.args[1])
	}
	return "rename to " + stringAt(id, call.args[3])
}

func stringAt(id int, address uint64) string {
	buffer := make([]byte, 256)
	_, _ = unix.PtracePeekData(id, uintptr(address), buffer)
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}
