package notify

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

// olderCalls are those that later architectures do without.
func olderCalls() map[uint32]handler {
	return map[uint32]handler{
		unix.SYS_OPEN:     opens(here, 0),
		unix.SYS_CREAT:    uses(here, 0, Written, true),
		unix.SYS_STAT:     uses(here, 0, Probed, true),
		unix.SYS_LSTAT:    uses(here, 0, Probed, false),
		unix.SYS_ACCESS:   uses(here, 0, Probed, true),
		unix.SYS_READLINK: uses(here, 0, Probed, false),
		unix.SYS_LINK:     both(uses(here, 0, Opened, false), uses(here, 1, Written, false)),
		unix.SYS_SYMLINK:  uses(here, 1, Written, false),
		unix.SYS_RENAME:   uses(here, 1, Written, false),
		unix.SYS_GETDENTS: lists,
	}
}
