package trace

import (
	"encoding/binary"
	"maps"
	"sync"

	"golang.org/x/sys/unix"
)

// A handler notes one kind of call.
type handler func(c *call)

// A linkRule says whether a call follows a symlink at the end of its path.
type linkRule func(c *call) bool

func always(*call) bool { return true }
func never(*call) bool  { return false }

func unlessFlagged(flags int) linkRule {
	return func(c *call) bool { return c.args[flags]&unix.AT_SYMLINK_NOFOLLOW == 0 }
}

// heldCalls are those that wait for the listener. The small numbers are the places of arguments.
var heldCalls = sync.OnceValue(func() map[int]handler {
	all := map[int]handler{
		unix.SYS_OPENAT:     func(c *call) { c.noteOpen(0, 1, c.args[2]) },
		unix.SYS_OPENAT2:    opensHow,
		unix.SYS_GETDENTS64: lists,
		unix.SYS_EXECVE:     func(c *call) { c.noteExec(c.path(here, 0), c.args[1]) },
		unix.SYS_EXECVEAT:   func(c *call) { c.noteExec(c.pathOrFile(0, 1), c.args[2]) },

		unix.SYS_NEWFSTATAT:        probes(0, 1, unlessFlagged(3)),
		unix.SYS_STATX:             probes(0, 1, unlessFlagged(2)),
		unix.SYS_STATFS:            probes(here, 0, always),
		unix.SYS_FACCESSAT:         probes(0, 1, always),
		unix.SYS_FACCESSAT2:        probes(0, 1, unlessFlagged(3)),
		unix.SYS_READLINKAT:        probes(0, 1, never),
		unix.SYS_CHDIR:             probes(here, 0, always),
		unix.SYS_GETXATTR:          probes(here, 0, always),
		unix.SYS_LGETXATTR:         probes(here, 0, never),
		unix.SYS_GETXATTRAT:        probes(0, 1, unlessFlagged(2)),
		unix.SYS_LISTXATTR:         probes(here, 0, always),
		unix.SYS_LLISTXATTR:        probes(here, 0, never),
		unix.SYS_LISTXATTRAT:       probes(0, 1, unlessFlagged(2)),
		unix.SYS_FILE_GETATTR:      probes(0, 1, unlessFlagged(4)),
		unix.SYS_INOTIFY_ADD_WATCH: probes(here, 1, always),
		unix.SYS_NAME_TO_HANDLE_AT: probes(0, 1, always),
		unix.SYS_OPEN_TREE:         probes(0, 1, unlessFlagged(2)),

		unix.SYS_MKDIRAT:   makesFolder(0, 1),
		unix.SYS_MKNODAT:   makes(0, 1),
		unix.SYS_SYMLINKAT: makes(1, 2),
		unix.SYS_LINKAT:    linksAt,
		unix.SYS_UNLINKAT:  func(c *call) { c.noteRemove(c.path(0, 1), c.args[2]&unix.AT_REMOVEDIR != 0) },
		unix.SYS_RENAMEAT:  func(c *call) { c.noteRename(c.path(0, 1), c.path(2, 3), 0) },
		unix.SYS_RENAMEAT2: func(c *call) { c.noteRename(c.path(0, 1), c.path(2, 3), c.args[4]) },
		unix.SYS_TRUNCATE:  truncates,

		unix.SYS_FCHMOD:        altersFile,
		unix.SYS_FCHMODAT:      alters(0, 1, always),
		unix.SYS_FCHMODAT2:     alters(0, 1, unlessFlagged(3)),
		unix.SYS_FCHOWN:        altersFile,
		unix.SYS_FCHOWNAT:      alters(0, 1, unlessFlagged(4)),
		unix.SYS_UTIMENSAT:     alters(0, 1, unlessFlagged(3)),
		unix.SYS_SETXATTR:      alters(here, 0, always),
		unix.SYS_LSETXATTR:     alters(here, 0, never),
		unix.SYS_FSETXATTR:     altersFile,
		unix.SYS_SETXATTRAT:    alters(0, 1, unlessFlagged(2)),
		unix.SYS_REMOVEXATTR:   alters(here, 0, always),
		unix.SYS_LREMOVEXATTR:  alters(here, 0, never),
		unix.SYS_FREMOVEXATTR:  altersFile,
		unix.SYS_REMOVEXATTRAT: alters(0, 1, unlessFlagged(2)),
		unix.SYS_FILE_SETATTR:  alters(0, 1, unlessFlagged(4)),

		unix.SYS_CHROOT:            changesView,
		unix.SYS_PIVOT_ROOT:        changesView,
		unix.SYS_SETNS:             changesView,
		unix.SYS_MOUNT:             changesView,
		unix.SYS_UMOUNT2:           changesView,
		unix.SYS_MOVE_MOUNT:        changesView,
		unix.SYS_OPEN_BY_HANDLE_AT: func(c *call) { c.record.miss("it opened a file by a handle") },
		unix.SYS_IO_URING_SETUP:    setsUpRing,
		unix.SYS_PTRACE:            traces,
		unix.SYS_CLONE:             traces, // The filter holds it only with CLONE_UNTRACED.
		unix.SYS_SECCOMP:           installsFilter,
	}
	maps.Copy(all, olderCalls())
	return all
})

func probes(dir, name int, follows linkRule) handler {
	return func(c *call) { c.noteProbe(c.path(dir, name), follows(c)) }
}

func lists(c *call) { c.use(c.find(c.openFile(0), false), Listed) }

func opensHow(c *call) {
	const size, flagsAt, resolveAt = unix.SizeofOpenHow, 0, 16
	how := c.read(c.args[2], make([]byte, size))
	if len(how) < size {
		return
	}
	if binary.NativeEndian.Uint64(how[resolveAt:])&unix.RESOLVE_IN_ROOT != 0 {
		c.record.miss(otherNames)
		return
	}
	c.noteOpen(0, 1, binary.NativeEndian.Uint64(how[flagsAt:]))
}

func makes(dir, name int) handler {
	return func(c *call) { c.create(c.findName(c.path(dir, name))) }
}

func makesFolder(dir, name int) handler {
	return func(c *call) { c.noteMkdir(c.findName(c.path(dir, name))) }
}

func linksAt(c *call) {
	c.noteLink(c.pathOrFile(0, 1), c.path(2, 3), c.args[4]&unix.AT_SYMLINK_FOLLOW != 0)
}

func truncates(c *call) {
	flags := uint64(unix.O_WRONLY)
	if c.args[1] == 0 {
		flags |= unix.O_TRUNC
	}
	c.noteOpen(here, 0, flags)
}

func alters(dir, name int, follows linkRule) handler {
	return func(c *call) {
		if dir == here {
			c.noteAlter(c.path(dir, name), follows(c))
		} else {
			c.noteAlter(c.pathOrFile(dir, name), follows(c))
		}
	}
}

func altersFile(c *call) { c.noteAlter(c.openFile(0), false) }
