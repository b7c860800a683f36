package trace

import "golang.org/x/sys/unix"

const (
	architecture = unix.AUDIT_ARCH_X86_64
	// foreignNumbers is the bit that marks a call of the x32 ABI.
	foreignNumbers = 0x4000_0000
)

// olderCalls are those that later architectures do without.
func olderCalls() map[int]handler {
	return map[int]handler{
		unix.SYS_OPEN:      func(c *call) { c.noteOpen(here, 0, c.args[1]) },
		unix.SYS_CREAT:     func(c *call) { c.noteOpen(here, 0, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC) },
		unix.SYS_GETDENTS:  lists,
		unix.SYS_STAT:      probes(here, 0, always),
		unix.SYS_LSTAT:     probes(here, 0, never),
		unix.SYS_ACCESS:    probes(here, 0, always),
		unix.SYS_READLINK:  probes(here, 0, never),
		unix.SYS_MKDIR:     makesFolder(here, 0),
		unix.SYS_MKNOD:     makes(here, 0),
		unix.SYS_SYMLINK:   makes(here, 1),
		unix.SYS_LINK:      func(c *call) { c.noteLink(c.path(here, 0), c.path(here, 1), false) },
		unix.SYS_UNLINK:    func(c *call) { c.noteRemove(c.path(here, 0), false) },
		unix.SYS_RMDIR:     func(c *call) { c.noteRemove(c.path(here, 0), true) },
		unix.SYS_RENAME:    func(c *call) { c.noteRename(c.path(here, 0), c.path(here, 1), 0) },
		unix.SYS_CHMOD:     alters(here, 0, always),
		unix.SYS_CHOWN:     alters(here, 0, always),
		unix.SYS_LCHOWN:    alters(here, 0, never),
		unix.SYS_UTIME:     alters(here, 0, always),
		unix.SYS_UTIMES:    alters(here, 0, always),
		unix.SYS_FUTIMESAT: alters(0, 1, always),
	}
}
