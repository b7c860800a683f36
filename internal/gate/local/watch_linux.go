package local

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// readEvents are those of a read. A file that is mapped into memory is only seen to be closed.
const readEvents = unix.IN_ACCESS | unix.IN_CLOSE_NOWRITE

// A watcher learns from inotify which files are opened, by anyone.
type watcher struct {
	file *os.File
	// watched has the paths behind each watch. Two links may share one.
	watched map[int][]string
	// singles has the files whose first read or write is reported.
	singles map[int]string
	localAt func(opened string) string

	mu sync.Mutex
	// fd is negative once nothing can be told.
	fd      int
	windows map[*opened]bool
	// readFirst joins those of all windows, past and present.
	readFirst map[string]bool
	// unread has the singles that were written or removed before anything read them.
	unread map[string]bool
	// unused has the singles that nothing has read, written or removed so far.
	unused map[string]bool
	buffer []byte
}

func newWatcher(root string, paths, singles []string, localAt func(opened string) string) *watcher {
	w := &watcher{
		watched: map[int][]string{}, singles: map[int]string{}, localAt: localAt,
		windows: map[*opened]bool{}, readFirst: map[string]bool{}, unread: map[string]bool{}, unused: map[string]bool{},
		buffer: make([]byte, 64<<10),
	}
	var err error
	if w.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return w
	}
	w.file = os.NewFile(uintptr(w.fd), "inotify")
	for _, name := range paths {
		switch id, err := unix.InotifyAddWatch(w.fd, filepath.Join(root, name), unix.IN_OPEN|unix.IN_MOVED_FROM); {
		case err == nil:
			w.watched[id] = append(w.watched[id], name)
		case !errors.Is(err, unix.ENOENT):
			w.close()
			return w
		}
	}
	for _, name := range singles {
		// A file that is also a link's target keeps that watch.
		const firstUse = readEvents | unix.IN_MODIFY | unix.IN_ONESHOT | unix.IN_MASK_CREATE
		if id, err := unix.InotifyAddWatch(w.fd, filepath.Join(root, name), firstUse); err == nil {
			w.singles[id], w.unused[name] = name, true
		}
	}
	// The kernel's queue is short, so it is emptied as events come.
	go func() {
		if raw, err := w.file.SyscallConn(); err == nil {
			_ = raw.Read(func(uintptr) bool {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.drain()
				return w.fd < 0
			})
		}
	}()
	return w
}

func (w *watcher) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fd >= 0 {
		w.fd = -1
		// The kernel takes some milliseconds to let go of the watches.
		go func() { _ = w.file.Close() }()
	}
}

func (w *watcher) add(window *opened) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	w.windows[window], window.isPartial = true, w.fd < 0
}

func (w *watcher) remove(window *opened) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	delete(w.windows, window)
}

func (w *watcher) wasReadFirst(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.readFirst[name]
}

func (w *watcher) wasNeverWritten(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unused[name]
}

func (w *watcher) wasNeverRead(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unread[name]
}

// drain gives all queued events to the windows that are open.
func (w *watcher) drain() {
	for w.fd >= 0 {
		filled, err := unix.Read(w.fd, w.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return
		}
		for events := w.buffer[:filled]; len(events) >= unix.SizeofInotifyEvent; {
			id, mask := int(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			w.note(id, mask, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
			events = events[end:]
		}
	}
}

func (w *watcher) note(id int, mask uint32, name string) {
	for window := range w.windows {
		window.isPartial = window.isPartial || mask&unix.IN_Q_OVERFLOW != 0
		if file := w.singles[id]; file != "" && mask&readEvents != 0 {
			window.readFirst[file], w.readFirst[file] = true, true
		}
	}
	// A watch ends with its first event, or with its file.
	if file := w.singles[id]; file != "" {
		w.unread[file] = mask&readEvents == 0
		delete(w.singles, id)
		delete(w.unused, file)
	}
	for _, watched := range w.watched[id] {
		if file := w.localAt(path.Join(watched, name)); file != "" {
			for window := range w.windows {
				window.paths[file] = true
			}
		}
	}
}
