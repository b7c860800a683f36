package trace

import "golang.org/x/sys/unix"

// atSignal is called before a signal is delivered. On arm64 the kernel has by then wound the call back and keeps its
// result to itself. So the signal is put off until the call has begun again, and when it cuts the call once more,
// the result is changed on the way out.
func (t *tracer) atSignal(id int, stopped *thread, _ unix.Signal) {
	if stopped.willRestart {
		stopped.willRestart, stopped.atCallStop = false, nil
		return
	}
	var r unix.PtraceRegs
	if stopped.atCallStop != nil || unix.PtraceGetRegs(id, &r) != nil {
		return
	}
	number, args := r.Regs[numberRegister], argsOf(&r)
	if !t.mustRestart(id, number, args) || !isAtCall(id, &r) {
		return
	}
	// A signal that is blocked when the tracer passes it on goes back to the queue.
	var blocked uint64
	if ptraceWith(unix.PTRACE_GETSIGMASK, id, &blocked) != nil {
		return
	}
	_ = ptraceWith(unix.PTRACE_SETSIGMASK, id, new(^uint64(0)))
	stopped.atCallStop = func() {
		_ = ptraceWith(unix.PTRACE_SETSIGMASK, id, &blocked)
		stopped.atCallStop = func() { t.atReturn(id, stopped, number, args) }
	}
}

func (t *tracer) atReturn(id int, stopped *thread, number uint64, args [6]uint64) {
	// The signal is not put off twice. But another thread may take it, and then this one makes its next call.
	stopped.willRestart = true
	stopped.atCallStop = func() { stopped.willRestart = false }

	var r unix.PtraceRegs
	if unix.PtraceGetRegs(id, &r) != nil || errnoOf(resultOf(&r)) != restartIfAsked {
		return
	}
	if result := restartAlways; t.mustRestart(id, number, args) {
		r.Regs[0] = -uint64(result)
		_ = unix.PtraceSetRegs(id, &r)
	}
}

func isAtCall(id int, r *unix.PtraceRegs) bool {
	var instruction [4]byte
	_, err := unix.PtracePeekText(id, uintptr(r.PC()), instruction[:])
	return err == nil && instruction == [4]byte(callThenTrap[:4])
}
