package trace

import (
	"errors"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/parallel"
)

// A notification is the kernel's seccomp_notif.
type notification struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// A reply is the kernel's seccomp_notif_resp.
type reply struct {
	id, _ uint64
	errno int32
	flags uint32
}

// A listener notes the held calls of one script, one at a time, and lets each go on.
type listener struct {
	*Watcher
	descriptor int
	// closing is an eventfd, since older kernels never end a wait for the next call.
	closing int
	// closed is nil until the listener has started.
	closed chan struct{}
	// caller is the thread that made the latest call. toGo is how many more it must make in a row to count as alone.
	caller uint32
	toGo   int
}

func newListener(w *Watcher) (*listener, error) {
	closing, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, &refusal{"an eventfd", err}
	}
	return &listener{Watcher: w, closing: closing}, nil
}

func (l *listener) start(descriptor int) {
	l.descriptor, l.closed = descriptor, make(chan struct{})
	l.wake(onThisCPU)
	go func() {
		parallel.ReserveStack()
		defer close(l.closed)
		defer unix.Close(descriptor)
		if err := l.serve(); err != nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.abandon(fmt.Sprintf("one of its calls could not be answered (%v)", err))
		}
	}()
}

func (l *listener) close() {
	if l.closed != nil {
		_, _ = unix.Write(l.closing, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		<-l.closed
	}
	_ = unix.Close(l.closing)
}

func (l *listener) serve() error {
	//nolint:gosec // A descriptor is small.
	polled := []unix.PollFd{{Fd: int32(l.descriptor), Events: unix.POLLIN}, {Fd: int32(l.closing), Events: unix.POLLIN}}
	yielded := time.Now()
	for {
		// The runtime takes the processor from a goroutine that has had it for 10 ms, and then polls very often for a
		// while. Giving it up sooner costs less.
		if time.Since(yielded) > 4*time.Millisecond {
			runtime.Gosched()
			yielded = time.Now()
		}
		_, err := unix.Poll(polled, -1)
		switch {
		case err != nil:
		case polled[1].Revents != 0, polled[0].Revents&unix.POLLHUP != 0:
			return nil
		case polled[0].Revents&unix.POLLIN != 0:
			err = l.answer()
		}
		// With ENOENT, the caller was killed, or a signal makes it call again.
		if err == nil || errors.Is(err, unix.ENOENT) {
			continue
		}
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// answer notes a call before it lets it go on. The other way round, a file that someone saved in between would be
// recorded as if the job had seen the new one.
func (l *listener) answer() error {
	var held notification
	if err := ioctl(l.descriptor, unix.SECCOMP_IOCTL_NOTIF_RECV, &held); err != nil {
		return err
	}
	response := reply{id: held.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if denial := l.note(&held); denial != 0 {
		//nolint:gosec // An errno is small.
		response = reply{id: held.id, errno: -int32(denial)}
	}
	// Handing this CPU to each of several callers would herd them onto it, and leave the others idle.
	if !l.isOnlyCaller(held.thread) {
		l.wake(onAnyCPU)
		defer l.wake(onThisCPU)
	}
	for {
		if err := ioctl(l.descriptor, unix.SECCOMP_IOCTL_NOTIF_SEND, &response); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// isOnlyCaller counts a call, and reports whether its thread has made all of the latest few.
func (l *listener) isOnlyCaller(thread uint32) bool {
	const few = 8
	if l.caller != 0 && thread != l.caller {
		l.toGo = few
	}
	l.caller, l.toGo = thread, max(l.toGo-1, 0)
	return l.toGo == 0
}

// A waking says where a caller and the listener wake each other.
type waking int

const (
	onAnyCPU  waking = 0
	onThisCPU waking = unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP
)

// wake needs Linux 6.6. It changes only the speed.
func (l *listener) wake(where waking) {
	_ = unix.IoctlSetInt(l.descriptor, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, int(where))
}

func (l *listener) note(held *notification) (denial unix.Errno) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.newCall(int(held.thread))
	if c.thread == nil {
		l.atStranger(held)
		return unix.ENOSYS
	}
	c.args, c.thread.pipe = held.args, nil
	if !l.isKilling {
		heldCalls()[int(held.number)](c)
	}
	if l.isKilling {
		return unix.ENOSYS
	}
	return c.denial
}

// atStranger takes the call of a thread that the tracer does not know: it has just died, or it was made untraced.
func (l *listener) atStranger(held *notification) {
	if ioctl(l.descriptor, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &held.id) == nil {
		_ = unix.Kill(int(held.thread), unix.SIGKILL)
		l.abandon(usesPtrace)
	}
}

func ioctl[T any](descriptor int, request uintptr, argument *T) error {
	//nolint:gosec // x/sys has no wrapper for these requests.
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(descriptor), request, uintptr(unsafe.Pointer(argument)))
	if errno != 0 {
		return errno
	}
	return nil
}
