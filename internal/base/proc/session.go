package proc

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long a process has between SIGTERM and SIGKILL.
const grace = time.Second

// EndSessions ends every process of the given POSIX sessions. Going by session
// also reaches children that made a process group of their own, and spares
// only a daemon that called setsid. It reports whether there were any.
func EndSessions(ids ...int) (found bool) {
	const poll = 2 * time.Millisecond
	asked := map[int]bool{}
	start := time.Now()
	for {
		members := sessionMembers(ids)
		elapsed := time.Since(start)
		// What outlasts SIGKILL is stuck in the kernel or not ours to end.
		if len(members) == 0 || elapsed > 2*grace {
			return found
		}
		found = true
		for _, pid := range members {
			// A whole group is signalled at once, so no fork slips through. It is
			// asked only once, so what a trap starts to clean up gets the grace.
			group, err := unix.Getpgid(pid)
			switch {
			case err != nil || group <= 1:
			case elapsed > grace:
				_ = syscall.Kill(-group, syscall.SIGKILL)
			case !asked[group]:
				asked[group] = true
				_ = syscall.Kill(-group, syscall.SIGTERM)
				_ = syscall.Kill(-group, syscall.SIGCONT)
			}
		}
		time.Sleep(max(poll, elapsed/20))
	}
}

func sessionMembers(ids []int) []int {
	return slices.DeleteFunc(allProcesses(ids), func(pid int) bool {
		id, err := unix.Getsid(pid)
		return err != nil || !slices.Contains(ids, id) || isZombie(pid)
	})
}
