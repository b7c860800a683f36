package trace

import (
	"encoding/binary"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	otherNames = "it entered a container or a sandbox, where files have other names"
	tooDeep    = "it used a path that is too long to look up"
	usesPtrace = "it traces its own processes, as a debugger or LeakSanitizer does"
)

func changesView(c *call) {
	c.hasOtherViews = true
	c.record.miss(otherNames)
}

// traces ends the job, since a process can have only one tracer.
func traces(c *call) { c.abandon(usesPtrace) }

// installsFilter ends a job that wants a listener, since a process can have only one. Without a program, the call
// only asks whether the kernel knows the flag.
func installsFilter(c *call) {
	if c.args[0] != unix.SECCOMP_SET_MODE_FILTER || c.args[2] == 0 {
		return
	}
	if c.args[1]&unix.SECCOMP_FILTER_FLAG_NEW_LISTENER != 0 {
		c.abandon("it has a seccomp listener of its own")
	}
}

// setsUpRing takes an io_uring, through which a program can open files with no call. It gets one, at the price of a
// gap. But libuv asks for one in every Node.js process, and works the same when it is denied, as in any container.
func setsUpRing(c *call) {
	if c.isRingOfLibuv() {
		c.denial = unix.ENOSYS
		return
	}
	c.record.miss("it used io_uring, which opens files unseen (" + c.thread.program + ")")
}

func (c *call) isRingOfLibuv() bool {
	const flagsAt, polled, noIndexArray = 8, 1 << 1, 1 << 16
	flags := c.read(c.args[1]+flagsAt, make([]byte, 4))
	if len(flags) < 4 {
		return false
	}
	type ring struct {
		entries int
		flags   uint32
	}
	forEpoll, forFiles := ring{256, 0}, ring{64, polled}
	asked := ring{intOf(c.args[0]), binary.NativeEndian.Uint32(flags) &^ noIndexArray}
	if asked != forEpoll && asked != forFiles {
		return false
	}
	mapped, _ := os.ReadFile(inProc(c.id, "maps"))
	for _, file := range []string{"/node\n", "/libnode.so", "/libuv.so"} {
		if strings.Contains(string(mapped), file) {
			return true
		}
	}
	return false
}

// checkPrivileges ends a job that starts a program which would gain privileges. Under a filter it gains none.
func (c *call) checkPrivileges(program place) {
	const setGroup = fs.ModeSetgid | 0o010
	mode, owner := program.info.Mode(), program.info.Sys().(*syscall.Stat_t)
	var what string
	switch {
	case mode&fs.ModeSetuid != 0 && owner.Uid != c.effectiveID("Uid"):
		what = "is setuid"
	case mode&setGroup == setGroup && owner.Gid != c.effectiveID("Gid"):
		what = "is setgid"
	case hasCapabilities(program.path) && c.effectiveID("Uid") != 0:
		what = "has file capabilities"
	default:
		return
	}
	c.abandon("it runs " + program.path + ", which " + what)
}

func hasCapabilities(path string) bool {
	_, err := unix.Getxattr(path, "security.capability", nil)
	return err == nil
}

func (c *call) effectiveID(field string) uint32 {
	_, rest, _ := strings.Cut(statusOf(c.id).field(field), "\t")
	effective, _, _ := strings.Cut(rest, "\t")
	id, _ := strconv.ParseUint(effective, 10, 32)
	return uint32(id)
}
