package proc

import (
	"bytes"
	"os"
	"strconv"
)

// allProcesses lists every process id, or fallback where /proc is hidden.
func allProcesses(fallback []int) []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return append([]int(nil), fallback...)
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isZombie matters in containers whose first process never reaps orphans.
func isZombie(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
