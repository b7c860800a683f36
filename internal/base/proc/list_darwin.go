package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// allProcesses lists every process id, or fallback where a sandbox hides them.
func allProcesses(fallback []int) []int {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return append([]int(nil), fallback...)
	}
	pids := make([]int, 0, len(processes))
	for i := range processes {
		if pid := int(processes[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isZombie is always false: getsid fails for a zombie on macOS.
func isZombie(int) bool { return false }

func describe(pid int) (_ process, isAlive bool) {
	const noDevice = -1
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	session, err := unix.Getsid(pid)
	return process{parent: int(info.Eproc.Ppid), session: session, hasTerminal: info.Eproc.Tdev != noDevice}, err == nil
}

// environmentOf has the arguments in front.
func environmentOf(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}

// Without cgo, macOS shows no other process's descriptors.
func (Mark) file() *os.File    { return nil }
func (Mark) isHeldBy(int) bool { return false }
