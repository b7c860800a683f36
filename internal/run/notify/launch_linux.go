package notify

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// launchFlag begins the arguments of this program when it is started to launch another.
const launchFlag = "--launch-traced"

// ServeAsLauncher replaces this process with the command in its arguments, if it
// was started as a launcher. A program that calls Watch calls it first thing.
// The filter cannot be installed in the watcher itself: Go's fork holds up the
// runtime until the exec, which would wait for that runtime's answer.
func ServeAsLauncher() error {
	if len(os.Args) < 3 || os.Args[1] != launchFlag {
		return nil
	}
	runtime.LockOSThread() // A filter belongs to a thread.
	listener, err := installFilter()
	if err != nil {
		return fmt.Errorf("the kernel refuses a seccomp listener: %w", err)
	}
	if err = errors.Join(unix.Sendmsg(proc.LauncherFile, []byte{0}, unix.UnixRights(listener), nil, 0), unix.Close(proc.LauncherFile)); err != nil {
		return err
	}
	// With the watcher gone, this copy would keep the next call waiting for ever.
	_ = unix.Close(listener)
	return syscall.Exec(os.Args[2], os.Args[2:], os.Environ())
}

func installFilter() (listener int, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	code := filter()
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]} //nolint:gosec // The filter is short.
	//nolint:gosec // x/sys has no wrapper for this call.
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// filter holds the calls that are watched, and all those of another architecture.
func filter() []unix.SockFilter {
	const load, equal, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	const numberAt, architectureAt = 0, 4
	hold := unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF}
	code := []unix.SockFilter{
		{Code: load, K: architectureAt},
		{Code: equal, K: architecture, Jt: 1}, hold,
		{Code: load, K: numberAt},
		// An io_uring opens files with no call. Programs do without one, as on an older kernel.
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jf: 1}, {Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	for number := range handlers() {
		code = append(code, unix.SockFilter{Code: equal, K: number, Jf: 1}, hold)
	}
	return append(code, unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW})
}
