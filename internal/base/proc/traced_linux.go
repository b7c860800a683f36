package proc

import (
	"os"
	"syscall"
)

// StartTraced starts the script as a tracee of the calling thread, which must be locked. The shell stops before its
// first instruction, has extra as descriptor 3, and dies with that thread. The caller waits for it.
func (s Script) StartTraced(extra *os.File) (pid int, err error) {
	cmd := s.prepare(extra)
	cmd.SysProcAttr.Ptrace, cmd.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid = cmd.Process.Pid
	return pid, cmd.Process.Release()
}
