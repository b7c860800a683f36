package notify

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/proc"
)

// Check says why nothing can be watched here, or returns nil.
func Check(ctx context.Context) error {
	var complaint strings.Builder
	var failure error
	seen, err := Watch(nil, func(launcher *proc.Launcher) {
		failure = proc.Run(ctx, launcher.Wrap(proc.Command{Path: "/bin/sh", Args: []string{"-c", ":"}, Stderr: &complaint}))
	})
	switch {
	case failure != nil && complaint.Len() > 0:
		return errors.New(strings.TrimSpace(complaint.String()))
	case err == nil && failure == nil && len(seen.Unseen) > 0:
		return errors.New("the kernel does not let this process read the memory of its own children")
	}
	return cmp.Or(err, failure)
}

// Watch calls run, and traces the commands that it starts through the launcher.
// Only uses of paths in the given folders are kept. A daemon that the commands
// leave is ended, since its calls would fail once nobody answers them.
func Watch(folders []string, run func(*proc.Launcher)) (Trace, error) {
	self, err := os.Executable()
	if err != nil {
		return Trace{}, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return Trace{}, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "launcher")
	defer theirs.Close()
	w := newWatcher(folders)
	wait := parallel.Start(func() (struct{}, error) { return struct{}{}, w.serve(pair[0]) })
	run(&proc.Launcher{Path: self, Args: []string{launchFlag}, File: theirs})
	w.endDaemons()
	_ = unix.Shutdown(pair[1], unix.SHUT_RDWR)
	_, err = wait()
	slices.Sort(w.trace.Unseen)
	return w.trace, err
}

// serve takes a listener from each launcher, and answers its calls, until the socket is shut.
func (w *watcher) serve(socket int) error {
	polled := []unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}} //nolint:gosec // A descriptor is small.
	defer func() {
		for _, each := range polled {
			_ = unix.Close(int(each.Fd))
		}
	}()
	for {
		if _, err := unix.Poll(polled, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		for i := len(polled) - 1; i > 0; i-- {
			switch listener := int(polled[i].Fd); {
			case polled[i].Revents&unix.POLLIN != 0:
				if err := w.answer(listener); err != nil {
					return err
				}
			case polled[i].Revents&unix.POLLHUP != 0:
				_ = unix.Close(listener)
				polled = slices.Delete(polled, i, i+1)
			}
		}
		if polled[0].Revents == 0 {
			continue
		}
		listeners, err := receive(socket)
		if err != nil || len(listeners) == 0 {
			return err
		}
		// Since Linux 6.6, this hands the CPU straight over. It is only faster.
		_ = unix.IoctlSetInt(listeners[0], unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
		polled = append(polled, unix.PollFd{Fd: int32(listeners[0]), Events: unix.POLLIN}) //nolint:gosec // As above.
	}
}

func receive(socket int) ([]int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, filled, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil || filled == 0 {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:filled])
	if err != nil {
		return nil, err
	}
	return unix.ParseUnixRights(&messages[0])
}

// A call is the kernel's seccomp_notif.
type call struct {
	id           uint64
	thread, _    uint32
	number       uint32
	architecture uint32
	_            uint64
	args         [6]uint64
}

// A reply is the kernel's seccomp_notif_resp.
type reply struct {
	id, _    uint64
	_, flags uint32
}

func (w *watcher) answer(listener int) error {
	var c call
	err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)) //nolint:gosec // x/sys has no wrapper for these requests.
	if err == nil {
		w.note(&c)
		//nolint:gosec // As above.
		err = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
	}
	// The caller was killed, or a signal makes it call again.
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return os.NewSyscallError("answer a seccomp notification", err)
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
