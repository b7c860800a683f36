package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// A refusal is a step of the launch that the system would not allow.
type refusal struct {
	what string
	err  error
}

func (r *refusal) Error() string { return fmt.Sprintf("the system refuses %s (%v)", r.what, r.err) }

const (
	// holdShell begins each script with a call that is held, so that not even a static shell gets ahead of the tracer.
	// It then closes shellSocket.
	holdShell = ": </dev/null; exec 3>&-; "
	// shellSocket is the descriptor on which the shell hands over its listener.
	shellSocket = 3

	traceOptions = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACESECCOMP |
		unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
)

// launch starts a script under the filter, traced by the calling thread.
//
// Go runs no code of ours between fork and exec. A filter on the forking thread would hold the exec while the fork
// holds up the runtime that has to answer, and a second Go program costs more than a short job. So the shell is
// stopped before its first instruction, and made to install the filter itself.
func launch(script proc.Script) (shell, listener int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, 0, &refusal{"a socket", err}
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	script.Text = holdShell + script.Text
	shell, err = script.StartTraced(theirs)
	_ = theirs.Close()
	switch {
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EACCES):
		return 0, 0, &refusal{"ptrace", errors.Unwrap(err)}
	case err != nil:
		return 0, 0, err
	}
	p := &puppet{id: shell}
	if listener, err = p.prepare(pair[0]); err != nil {
		p.kill()
	}
	return shell, listener, err
}

// A puppet is a stopped process that makes the calls it is told to.
type puppet struct {
	id       int
	isReaped bool
	// start and code are the registers and the first instructions that it is to go on with.
	start unix.PtraceRegs
	code  [len(callThenTrap)]byte
}

func (p *puppet) prepare(socket int) (listener int, err error) {
	if err := p.takeOver(); err != nil {
		return 0, &refusal{"ptrace", err}
	}
	if err := checkProc(); err != nil {
		return 0, &refusal{"a look at processes in /proc", err}
	}
	theirs, err := p.installFilter()
	if err != nil {
		return 0, &refusal{"a seccomp listener", err}
	}
	if listener, err = p.handOver(theirs, socket); err != nil {
		return 0, &refusal{"to pass on a seccomp listener", err}
	}
	if err := p.release(); err != nil {
		_ = unix.Close(listener)
		return 0, &refusal{"ptrace", err}
	}
	return listener, nil
}

// checkProc makes sure that /proc is there, and that its ids are those of this process's namespace.
var checkProc = sync.OnceValue(func() error {
	self, err := os.Readlink("/proc/self")
	if err == nil && self != strconv.Itoa(os.Getpid()) {
		return errors.New("it belongs to another PID namespace")
	}
	return err
})

func (p *puppet) takeOver() error {
	if err := p.awaitTrap(); err != nil {
		return err
	}
	if err := unix.PtraceGetRegs(p.id, &p.start); err != nil {
		return err
	}
	if _, err := unix.PtracePeekText(p.id, uintptr(p.start.PC()), p.code[:]); err != nil {
		return err
	}
	_, err := unix.PtracePokeText(p.id, uintptr(p.start.PC()), callThenTrap[:])
	return err
}

// release lets the shell run. It is attached anew, since only PTRACE_SEIZE lets a tracee stop and continue as usual.
func (p *puppet) release() error {
	if _, err := unix.PtracePokeText(p.id, uintptr(p.start.PC()), p.code[:]); err != nil {
		return err
	}
	if err := unix.PtraceSetRegs(p.id, &p.start); err != nil {
		return err
	}
	if err := unix.PtraceDetach(p.id); err != nil {
		return err
	}
	return ptrace(unix.PTRACE_SEIZE, p.id, traceOptions)
}

func (p *puppet) kill() {
	if !p.isReaped {
		_ = unix.Kill(p.id, unix.SIGKILL)
	}
	for !p.isReaped {
		_ = p.awaitTrap()
	}
}

func (p *puppet) awaitTrap() error {
	_, status, err := wait(p.id, unix.WALL)
	p.isReaped = err != nil || !status.Stopped()
	switch {
	case err != nil:
		return err
	case p.isReaped:
		return fmt.Errorf("the shell ended with %w", proc.ErrorOf(status))
	case status.StopSignal() != unix.SIGTRAP:
		return fmt.Errorf("the shell got the signal %q", status.StopSignal())
	}
	return nil
}

func (p *puppet) call(number uint64, args ...uint64) (uint64, error) {
	registers := p.start
	var all [6]uint64
	copy(all[:], args)
	setCall(&registers, number, all)
	if err := unix.PtraceSetRegs(p.id, &registers); err != nil {
		return 0, err
	}
	if err := unix.PtraceCont(p.id, 0); err != nil {
		return 0, err
	}
	if err := p.awaitTrap(); err != nil {
		return 0, err
	}
	if err := unix.PtraceGetRegs(p.id, &registers); err != nil {
		return 0, err
	}
	result := resultOf(&registers)
	if errno := errnoOf(result); errno != 0 {
		return 0, errno
	}
	return result, nil
}

// errnoOf decodes what a call returned.
func errnoOf(result uint64) syscall.Errno {
	const highestErrno = 4095
	if -result > highestErrno {
		return 0
	}
	return syscall.Errno(-result)
}

// scratch is the address of unused stack, where the arguments of a call can lie.
func (p *puppet) scratch() uint64 {
	const room = 2048
	return stackOf(&p.start) - room
}

// put writes words, and then the rest, to the scratch.
func (p *puppet) put(words []uint64, rest []byte) error {
	data, _ := binary.Append(nil, binary.NativeEndian, words)
	data = append(data, rest...)
	here := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}
	there := []unix.RemoteIovec{{Base: uintptr(p.scratch()), Len: len(data)}}
	_, err := unix.ProcessVMWritev(p.id, here, there, 0)
	return os.NewSyscallError("process_vm_writev", err)
}

func (p *puppet) installFilter() (listener uint64, err error) {
	if _, err := p.call(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1); err != nil {
		return 0, err
	}
	code := filter()
	header := []uint64{uint64(len(code) / unix.SizeofSockFilter), p.scratch() + unix.SizeofSockFprog}
	if err := p.put(header, code); err != nil {
		return 0, err
	}
	// SPEC_ALLOW keeps the CPU's speculation as it was. TSYNC_ESRCH does nothing here, but a kernel that knows it
	// can also let a held call go on.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	// Since Linux 5.19, a call that the listener has taken need not start over for each signal.
	const patient = unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	listener, err = p.call(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|patient, p.scratch())
	if errors.Is(err, unix.EINVAL) {
		return p.call(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, p.scratch())
	}
	return listener, err
}

// handOver moves the listener to this process. pidfd_getfd would be shorter, but containers deny it.
func (p *puppet) handOver(theirs uint64, socket int) (listener int, err error) {
	const vectorAt = uint64(unsafe.Sizeof(unix.Msghdr{}))
	rights, at := unix.UnixRights(intOf(theirs)), p.scratch()
	// This is a msghdr, and then an iovec of any one byte.
	message := []uint64{0, 0, at + vectorAt, 1, at + vectorAt + unix.SizeofIovec, uint64(len(rights)), 0, at, 1}
	if err := p.put(message, rights); err != nil {
		return 0, err
	}
	if _, err := p.call(unix.SYS_SENDMSG, shellSocket, at, 0, handOverMark); err != nil {
		return 0, err
	}
	if _, err := p.call(unix.SYS_CLOSE, theirs); err != nil {
		return 0, err
	}
	return receiveDescriptor(socket)
}

func receiveDescriptor(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, filled, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC|unix.MSG_DONTWAIT)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:filled])
	if err != nil || len(messages) == 0 {
		return 0, unix.EMFILE
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return descriptors[0], nil
}
