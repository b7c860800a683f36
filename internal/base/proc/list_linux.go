package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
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
	fields := statOf(pid)
	return len(fields) > 0 && fields[0] == "Z"
}

// statOf returns the fields of /proc/PID/stat that follow the name.
func statOf(pid int) []string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func describe(pid int) (_ process, isAlive bool) {
	const state, parent, session, terminal = 0, 1, 3, 4
	fields := statOf(pid)
	if len(fields) <= terminal || fields[state] == "Z" {
		return process{}, false
	}
	p := process{hasTerminal: fields[terminal] != "0"}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	return p, true
}

func environmentOf(pid int) []byte {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return environment
}

// file makes a file that has the mark in its name, or returns nil. Servers such as Redis and nginx write their
// title over their environment, but keep their descriptors.
func (m Mark) file() *os.File {
	descriptor, err := unix.MemfdCreate("discern-"+string(m), unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(descriptor), "mark")
}

func (m Mark) isHeldBy(pid int) bool {
	target, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(markDescriptor))
	return strings.HasPrefix(target, "/memfd:discern-"+string(m))
}
