package snapshot

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A Tripwire tells at little cost that a worktree has not been written. It misses
// what inotify does, such as a write through a hard link from outside, so it may
// put off a scan and never replace one. A nil Tripwire is never quiet.
type Tripwire struct{ fd int }

// SetTripwire returns nil where that would cost more than it saves, or cannot be done.
func (t *Tree) SetTripwire() *Tripwire {
	const worthWatching = 1000
	if len(t.Files) < worthWatching || len(t.Submodules()) > 0 {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	w := &Tripwire{fd}
	folders := []string{t.repo.Admin.Worktree}
	for _, folder := range t.folders {
		folders = append(folders, filepath.Join(t.repo.Root, folder))
	}
	for _, folder := range folders {
		const writes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
		if _, err := unix.InotifyAddWatch(fd, folder, writes); err != nil {
			w.Close()
			return nil
		}
	}
	return w
}

// IsQuiet reports whether nothing has been written since the wire was set.
func (w *Tripwire) IsQuiet() bool {
	if w == nil {
		return false
	}
	queued, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	return err == nil && queued == 0
}

// Close does not wait, since the kernel takes some milliseconds to let go of the watches.
func (w *Tripwire) Close() {
	if w != nil {
		go func() { _ = unix.Close(w.fd) }()
	}
}
