package notify

import (
	"encoding/binary"
	"maps"
	"sync"

	"golang.org/x/sys/unix"
)

// A handler notes one call, while its caller waits.
type handler func(w *watcher, c *call)

// here stands for the working directory, in the calls that take no folder.
const here = -1

var handlers = sync.OnceValue(func() map[uint32]handler {
	all := map[uint32]handler{
		unix.SYS_OPENAT:     opens(0, 1),
		unix.SYS_OPENAT2:    opensHow,
		unix.SYS_NEWFSTATAT: probes(0, 1, 3),
		unix.SYS_STATX:      probes(0, 1, 2),
		unix.SYS_FACCESSAT:  uses(0, 1, Probed, true),
		unix.SYS_FACCESSAT2: probes(0, 1, 3),
		unix.SYS_READLINKAT: uses(0, 1, Probed, false),
		unix.SYS_LINKAT:     both(uses(0, 1, Opened, false), uses(2, 3, Written, false)),
		unix.SYS_SYMLINKAT:  uses(1, 2, Written, false),
		unix.SYS_RENAMEAT:   uses(2, 3, Written, false),
		unix.SYS_RENAMEAT2:  uses(2, 3, Written, false),
		unix.SYS_GETDENTS64: lists,
		unix.SYS_EXECVE:     executes(here, 0),
		unix.SYS_EXECVEAT:   executes(0, 1),
		unix.SYS_BIND:       (*watcher).noteBind,
		unix.SYS_LISTEN:     (*watcher).noteListen,
		unix.SYS_CONNECT:    (*watcher).noteConnect,
		unix.SYS_SETSID:     (*watcher).noteSession,
		unix.SYS_CHROOT:     changesView,
		unix.SYS_PIVOT_ROOT: changesView,
		unix.SYS_SETNS:      changesView,
		unix.SYS_MOUNT:      changesView,
	}
	maps.Copy(all, olderCalls())
	return all
})

// The numbers that these take are the places of arguments.

func uses(dir, path int, use Use, follows bool) handler {
	return func(w *watcher, c *call) { w.noteUse(c, w.pathOf(c, dir, path), use, follows) }
}

func probes(dir, path, flags int) handler {
	return func(w *watcher, c *call) {
		w.noteUse(c, w.pathOf(c, dir, path), Probed, c.args[flags]&unix.AT_SYMLINK_NOFOLLOW == 0)
	}
}

func opens(dir, path int) handler {
	return func(w *watcher, c *call) { w.noteOpen(c, w.pathOf(c, dir, path), c.args[path+1]) }
}

func opensHow(w *watcher, c *call) {
	if flags := w.read(c, c.args[2], 8); len(flags) == 8 {
		w.noteOpen(c, w.pathOf(c, 0, 1), binary.NativeEndian.Uint64(flags))
	}
}

func (w *watcher) noteOpen(c *call, path string, flags uint64) {
	use := Opened
	switch access := flags & unix.O_ACCMODE; {
	case flags&unix.O_PATH != 0:
		use = Probed
	case access == unix.O_WRONLY || flags&(unix.O_TRUNC|unix.O_EXCL) != 0:
		use = Written
	}
	w.noteUse(c, path, use, flags&unix.O_NOFOLLOW == 0)
}

func lists(w *watcher, c *call) { w.noteUse(c, w.folderOf(c, 0), Listed, true) }

func executes(dir, path int) handler {
	return func(w *watcher, c *call) { w.noteExec(c, w.pathOf(c, dir, path)) }
}

func both(first, second handler) handler {
	return func(w *watcher, c *call) {
		first(w, c)
		second(w, c)
	}
}

func changesView(w *watcher, _ *call) {
	w.miss("it entered a container or a sandbox, where files have other names")
}
