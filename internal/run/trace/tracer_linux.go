package trace

import (
	"errors"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/proc"
)

// A thread is one of the job's. Of its process it knows only what an exec sets, since an exec ends all the others.
type thread struct {
	image
	// tracer is that of the script which it descends from.
	tracer *tracer
	// starting is the command of an exec that has been let through, and may yet fail.
	starting *Command
	// pipe is set while the latest call that was let through is an open that may wait for a named pipe's other end.
	pipe *pipeOpening
	// atCallStop, if set, has the thread stop when it next enters or leaves a call, and is called then.
	atCallStop func()
	// willRestart says that a call which was cut short starts again, whatever the next signal's handler asks for.
	willRestart bool //nolint:unused // Only arm64 needs it.
}

// An image is what a fork hands down and an exec renews.
type image struct {
	program string
	// apart takes the reads, unless it is nil.
	apart *subtree
}

// An exit is the end of a script's shell.
type exit struct {
	err          error
	hasSurvivors bool
}

// A tracer starts one script and follows all its threads.
type tracer struct {
	*Watcher
	// started is closed once the shell is among the threads, or has failed to start. exited then gets that error.
	started chan struct{}
	exited  chan exit
	ended   chan struct{}
	shell   int
	// expected has the threads whose parent has told of them, but which have not stopped yet.
	expected map[int]image
}

func newTracer(w *Watcher) *tracer {
	return &tracer{
		Watcher: w, expected: map[int]image{},
		started: make(chan struct{}), exited: make(chan exit, 1), ended: make(chan struct{}),
	}
}

func (t *tracer) run(script proc.Script) {
	parallel.ReserveStack()
	runtime.LockOSThread() // A tracee belongs to one thread.
	defer runtime.UnlockOSThread()
	defer close(t.ended)
	l, err := newListener(t.Watcher)
	if err == nil {
		defer l.close()
		err = t.start(script, l)
	}
	close(t.started)
	if err != nil {
		t.exited <- exit{err: err}
		return
	}
	for {
		// These flags leave the other children of this process to those who started them.
		id, status, err := wait(-1, unix.WCLONE|unix.WNOTHREAD)
		if err != nil {
			return
		}
		t.mu.Lock()
		if status.Stopped() {
			t.atStop(id, status)
		} else {
			t.atEnd(id, status)
		}
		t.mu.Unlock()
	}
}

func (t *tracer) start(script proc.Script, l *listener) error {
	shell, descriptor, err := launch(script)
	if err != nil {
		return err
	}
	t.mu.Lock()
	t.shell, t.threads[shell] = shell, &thread{tracer: t}
	t.noteShell(shell, script.Dir)
	t.mu.Unlock()
	l.start(descriptor)
	return nil
}

func (t *tracer) atEnd(id int, status syscall.WaitStatus) {
	delete(t.expected, id)
	ended := t.threads[id]
	delete(t.threads, id)
	if ended == nil || id != t.shell {
		return
	}
	end := exit{err: proc.ErrorOf(status), hasSurvivors: len(t.expected) > 0}
	for _, other := range t.threads {
		end.hasSurvivors = end.hasSurvivors || other.tracer == t
	}
	// Only the first process with this id is the shell.
	select {
	case t.exited <- end:
	default:
	}
}

func (t *tracer) atStop(id int, status syscall.WaitStatus) {
	const callStop = unix.SIGTRAP | 0x80
	stopped := t.threads[id]
	if stopped == nil {
		stopped = t.adopt(id)
	}
	if t.isKilling {
		_ = unix.Kill(id, unix.SIGKILL)
	}
	var deliver syscall.Signal
	switch event, signal := int(status>>16), status.StopSignal(); {
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		// Job control has stopped it, and it stays so until SIGCONT.
		_ = ptrace(unix.PTRACE_LISTEN, id, 0)
		return
	case event == unix.PTRACE_EVENT_STOP:
	case event == unix.PTRACE_EVENT_EXEC:
		stopped = t.atExec(id)
	case event == unix.PTRACE_EVENT_SECCOMP:
		t.atFilteredCall(id, stopped)
	case event != 0:
		t.atFork(id, stopped)
	case signal == callStop:
		if next := stopped.atCallStop; next != nil {
			stopped.atCallStop = nil
			next()
		}
	default:
		t.atSignal(id, stopped, signal)
		deliver = signal
	}
	// These fail only if the thread has been killed, which the next wait tells.
	if stopped.atCallStop != nil {
		_ = unix.PtraceSyscall(id, int(deliver))
	} else {
		_ = unix.PtraceCont(id, int(deliver))
	}
}

func (t *tracer) atFork(id int, parent *thread) {
	child, err := unix.PtraceGetEventMsg(id)
	if err == nil && t.threads[int(child)] == nil {
		t.expected[int(child)] = parent.image
	}
}

// adopt takes in a thread at its first stop, which may come before its parent's.
func (t *tracer) adopt(id int) *thread {
	inherited, isExpected := t.expected[id]
	delete(t.expected, id)
	if !isExpected {
		status := statusOf(id)
		maker, _ := strconv.Atoi(status.field("Tgid"))
		if maker == id {
			maker, _ = strconv.Atoi(status.field("PPid"))
		}
		if parent := t.threads[maker]; parent != nil {
			inherited = parent.image
		}
	}
	t.threads[id] = &thread{image: inherited, tracer: t}
	return t.threads[id]
}

// atExec returns the thread that made the call, which has taken the id of its process.
func (t *tracer) atExec(id int) *thread {
	former, _ := unix.PtraceGetEventMsg(id)
	if caller := t.threads[int(former)]; caller != nil {
		delete(t.threads, int(former))
		t.threads[id] = caller
	}
	t.noteStart(t.newCall(id))
	return t.threads[id]
}

// callInfo is the kernel's ptrace_syscall_info. When a call returns, its result takes the place of the number.
type callInfo struct {
	_, architecture uint32
	_, _            uint64
	numberOrResult  uint64
	args            [6]uint64
	_               uint64
}

func callInfoOf(id int) (info callInfo, err error) {
	err = ptraceWith(unix.PTRACE_GET_SYSCALL_INFO, id, &info)
	return info, err
}

// atFilteredCall takes the calls whose result matters, which a listener never learns.
func (t *tracer) atFilteredCall(id int, caller *thread) {
	info, err := callInfoOf(id)
	if err != nil {
		return
	}
	if info.architecture != architecture || info.numberOrResult&foreignNumbers != 0 {
		t.record.miss("it ran a program built for another architecture")
		return
	}
	note := socketCalls()[intOf(info.numberOrResult)]
	if note == nil {
		t.abandon("it has a seccomp filter that calls for a tracer")
		return
	}
	c := t.newCall(id)
	c.args = info.args
	if atReturn := note(c); atReturn != nil {
		caller.atCallStop = func() {
			if info, err := callInfoOf(id); err == nil {
				atReturn(errnoOf(info.numberOrResult))
			}
		}
	}
}

func wait(id, flags int) (found int, status syscall.WaitStatus, err error) {
	for {
		found, err = syscall.Wait4(id, &status, flags, nil)
		if !errors.Is(err, unix.EINTR) {
			return found, status, err
		}
	}
}

func ptrace(request, id int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// ptraceWith makes a request that takes the size and the address of its data.
func ptraceWith[T any](request, id int, data *T) error {
	size, at := unsafe.Sizeof(*data), unsafe.Pointer(data) //nolint:gosec // x/sys has no wrapper for these requests.
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), size, uintptr(at), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
