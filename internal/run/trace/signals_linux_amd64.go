package trace

import (
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// atSignal is called before a signal is delivered. The kernel has yet to look at the result of the call that it cut.
func (t *tracer) atSignal(id int, _ *thread, signal unix.Signal) {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(id, &r) != nil || intOf(r.Orig_rax) < 0 {
		return
	}
	var result unix.Errno
	switch errnoOf(r.Rax) {
	case restartIfAsked:
		if t.mustRestart(id, r.Orig_rax, argsOf(&r)) {
			result = restartAlways
		}
	case unix.EINTR:
		// The kernel drops an ignored signal at once, unless the thread is traced.
		if !isTimedPoll(&r) && ignores(id, signal) {
			result = restartUnhandled
		}
	}
	if result != 0 {
		r.Rax = -uint64(result)
		_ = unix.PtraceSetRegs(id, &r)
	}
}

// isTimedPoll finds an event loop's wait. A new start would make its timers late, and every loop expects EINTR.
func isTimedPoll(r *unix.PtraceRegs) bool {
	switch timeout := r.R10; r.Orig_rax {
	case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
		return intOf(timeout) >= 0
	case unix.SYS_EPOLL_PWAIT2:
		return timeout != 0
	}
	return false
}

func ignores(id int, signal unix.Signal) bool {
	status := statusOf(id)
	isIn := func(field string) bool {
		set, _ := strconv.ParseUint(status.field(field), 16, 64)
		return set>>(signal-1)&1 != 0
	}
	if isIn("SigIgn") {
		return true
	}
	return !isIn("SigCgt") && slices.Contains([]unix.Signal{unix.SIGCHLD, unix.SIGURG, unix.SIGWINCH}, signal)
}
