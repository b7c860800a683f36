package notify

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A watcher turns calls into a Trace.
type watcher struct {
	// folders end in a slash.
	folders []string

	mu    sync.Mutex
	trace Trace
	// groups has the process id of each thread.
	groups    map[uint32]int
	processes map[int]*Process
	resolved  map[lookup][]string
	sockets   sockets
	// sessions has the start time of each process that left the job's session.
	sessions map[int]string
}

type lookup struct {
	path    string
	follows bool
}

func newWatcher(folders []string) *watcher {
	w := &watcher{
		groups: map[uint32]int{}, processes: map[int]*Process{}, resolved: map[lookup][]string{},
		sockets: sockets{}, sessions: map[int]string{},
	}
	for _, folder := range folders {
		w.folders = append(w.folders, strings.TrimSuffix(folder, "/")+"/")
	}
	return w
}

func (w *watcher) note(c *call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.architecture != architecture {
		w.miss("it ran a program built for another architecture")
		return
	}
	handlers()[c.number](w, c)
}

func (w *watcher) miss(why string) {
	if !slices.Contains(w.trace.Unseen, why) {
		w.trace.Unseen = append(w.trace.Unseen, why)
	}
}

// inProc names an entry of the caller's folder in /proc.
func (c *call) inProc(entry string) string { return fmt.Sprint("/proc/", c.thread, "/", entry) }

// descriptor names, in /proc, the open file that an argument stands for.
func (c *call) descriptor(arg int) string {
	if arg == here || int32(c.args[arg]) == unix.AT_FDCWD { //nolint:gosec // The kernel, too, takes the low half.
		return c.inProc("cwd")
	}
	return c.inProc(fmt.Sprint("fd/", int32(c.args[arg]))) //nolint:gosec // As above.
}

// read takes up to size bytes of the caller's memory.
func (w *watcher) read(c *call, address uint64, size int) []byte {
	buffer := make([]byte, size)
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(size)
	filled, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	// A bad address fails the call too, and a caller that was killed makes none.
	if err != nil && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.ESRCH) {
		w.miss("it ran a program that does not let itself be watched")
	}
	return buffer[:max(filled, 0)]
}

// text reads a string in pieces that cross no page, since the next may not be mapped.
func (w *watcher) text(c *call, address uint64) string {
	const piece = 512
	var whole []byte
	for len(whole) < unix.PathMax {
		part := w.read(c, address, piece-int(address%piece))
		before, _, isEnd := bytes.Cut(part, []byte{0})
		if whole, address = append(whole, before...), address+uint64(len(part)); isEnd || len(part) == 0 {
			break
		}
	}
	return string(whole)
}

func (w *watcher) folderOf(c *call, arg int) string {
	folder, _ := os.Readlink(c.descriptor(arg))
	return folder
}

// pathOf is absolute, or "" for a call on a file that is already open.
func (w *watcher) pathOf(c *call, dir, arg int) string {
	name := w.text(c, c.args[arg])
	if rest, isOwn := strings.CutPrefix(name, "/proc/self/"); isOwn {
		return c.inProc(rest)
	}
	if name == "" || name[0] == '/' {
		return name
	}
	return w.folderOf(c, dir) + "/" + name
}

func (w *watcher) groupOf(c *call) int {
	group, known := w.groups[c.thread]
	if !known {
		status, _ := os.ReadFile(c.inProc("status"))
		_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
		number, _, _ := strings.Cut(rest, "\n")
		group, _ = strconv.Atoi(number)
		w.groups[c.thread] = group
	}
	return group
}

func (w *watcher) begin(c *call, p *Process) *Process {
	p.Uses = map[string]Use{}
	w.processes[w.groupOf(c)], w.trace.Processes = p, append(w.trace.Processes, p)
	return p
}

func (w *watcher) noteUse(c *call, name string, use Use, follows bool) {
	if !path.IsAbs(name) {
		return
	}
	key := lookup{name, follows}
	passed, known := w.resolved[key]
	if !known {
		var exists bool
		passed, exists = resolve(name, follows)
		// What is not there yet may come as a symlink, and /proc changes all the time.
		if exists && !strings.HasPrefix(name, "/proc/") && !strings.HasPrefix(name, "/dev/") {
			w.resolved[key] = passed
		}
	}
	if use == Written && !follows {
		clear(w.resolved) // A symlink may have been replaced.
	}
	for i, each := range passed {
		if !slices.ContainsFunc(w.folders, func(folder string) bool { return strings.HasPrefix(each, folder) || each == folder[:len(folder)-1] }) {
			continue
		}
		p := w.processes[w.groupOf(c)]
		if p == nil {
			p = w.begin(c, &Process{})
		}
		if i < len(passed)-1 {
			p.Uses[each] |= Opened
		} else {
			p.Uses[each] |= use
		}
	}
}

func (w *watcher) noteExec(c *call, name string) {
	if !path.IsAbs(name) {
		return
	}
	// A search of PATH tries many names.
	if passed, exists := resolve(name, true); exists && unix.Access(name, unix.X_OK) == nil {
		starter, _ := os.Readlink(c.inProc("exe"))
		w.begin(c, &Process{Named: path.Clean(name), Program: passed[len(passed)-1], StartedBy: starter})
		w.noteUse(c, name, Opened, true)
	}
}

// resolve follows a path as the kernel does. It returns each symlink on the way, then where it ends.
func resolve(name string, followsLast bool) (passed []string, exists bool) {
	const mostLinks = 40
	at, buffer := "/", make([]byte, unix.PathMax)
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		if at = path.Join(at, part); part == "" || part == "." || part == ".." {
			continue
		}
		size, err := unix.Readlink(at, buffer)
		switch {
		case errors.Is(err, unix.EINVAL) || err == nil && rest == "" && !followsLast:
			continue
		case err != nil || len(passed) == mostLinks:
			return append(passed, path.Join(at, rest)), false
		}
		passed, at = append(passed, at), path.Dir(at)
		if rest = string(buffer[:size]) + "/" + rest; rest[0] == '/' {
			at = "/"
		}
	}
	return append(passed, at), true
}
