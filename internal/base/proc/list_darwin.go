package proc

import "golang.org/x/sys/unix"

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
