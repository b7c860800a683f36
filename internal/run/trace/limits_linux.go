package trace

import (
	"io/fs"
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
	case hasCapabilities(program.path()) && c.effectiveID("Uid") != 0:
		what = "has file capabilities"
	default:
		return
	}
	c.abandon("it runs " + program.path() + ", which " + what)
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
