package trace

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A call is a system call whose thread waits while it is noted.
type call struct {
	*Watcher
	id     int
	thread *thread
	args   [6]uint64
	// denial, if set, is returned in place of making the call.
	denial unix.Errno
}

func (w *Watcher) newCall(id int) *call { return &call{Watcher: w, id: id, thread: w.threads[id]} }

// here stands for the working directory, in place of the argument that would name a folder.
const here = -1

// intOf takes a C int from a register. The kernel, too, ignores the upper half.
func intOf(register uint64) int {
	return int(int32(register)) //nolint:gosec // The cut is meant.
}

func inProc(id int, entry string) string { return "/proc/" + strconv.Itoa(id) + "/" + entry }

// A procStatus is the text of /proc/ID/status.
type procStatus string

func statusOf(id int) procStatus {
	text, _ := os.ReadFile(inProc(id, "status"))
	return procStatus(text)
}

func (s procStatus) field(name string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// read fills as much of buffer as it can from the caller's memory.
func (c *call) read(address uint64, buffer []byte) []byte {
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}
	filled, err := unix.ProcessVMReadv(c.id, local, remote, 0)
	// A bad address fails the call too, and a caller that was killed makes none.
	if err != nil && !errors.Is(err, unix.EFAULT) {
		c.missUnlessGone(err)
	}
	return buffer[:max(filled, 0)]
}

func (c *call) missUnlessGone(err error) {
	switch {
	case errors.Is(err, unix.ESRCH), errors.Is(err, unix.ENOENT):
	case errors.Is(err, unix.ENAMETOOLONG):
		c.record.miss(tooDeep)
	default:
		c.record.miss("it ran a program that does not let itself be watched (" + c.thread.program + ")")
	}
}

// text reads a string of at most about PATH_MAX bytes, and reports whether it reached the end.
func (c *call) text(address uint64) (_ string, isWhole bool) {
	const smallestPage = 4096
	var buffer [256]byte
	var start []byte
	for address != 0 && len(start) < unix.PathMax {
		// A piece crosses no page, since the next may not be mapped.
		piece := c.read(address, buffer[:min(uint64(len(buffer)), smallestPage-address%smallestPage)])
		if len(piece) == 0 {
			break
		}
		if end := bytes.IndexByte(piece, 0); end >= 0 {
			return string(start) + string(piece[:end]), true
		}
		start, address = append(start, piece...), address+uint64(len(piece))
	}
	return "", false
}

// descriptor names, in /proc, the open file that an argument stands for.
func (c *call) descriptor(arg int) string {
	if arg == here || intOf(c.args[arg]) == unix.AT_FDCWD {
		return inProc(c.id, "cwd")
	}
	return inProc(c.id, "fd/"+strconv.Itoa(intOf(c.args[arg])))
}

// openFile returns the path of the open file that an argument stands for, or "" if it has none.
func (c *call) openFile(arg int) string {
	target, err := os.Readlink(c.descriptor(arg))
	if err != nil {
		c.missUnlessGone(err)
	}
	if !strings.HasPrefix(target, "/") || isDeleted(target) {
		return ""
	}
	return target
}

// isDeleted reports whether the target of a link in /proc is a file that has lost its name.
func isDeleted(target string) bool {
	if !strings.HasSuffix(target, " (deleted)") {
		return false
	}
	_, err := os.Lstat(target)
	return err != nil
}

// path returns the absolute path that two arguments name, or "" if they name none.
func (c *call) path(dir, name int) string {
	text, _ := c.text(c.args[name])
	return c.absolute(dir, text)
}

// pathOrFile is path for a call that works on the open file itself when it is given no name.
func (c *call) pathOrFile(dir, name int) string {
	if text, _ := c.text(c.args[name]); text != "" {
		return c.absolute(dir, text)
	}
	return c.openFile(dir)
}

func (c *call) absolute(dir int, name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	folder := c.openFile(dir)
	if folder == "" {
		return ""
	}
	return folder + "/" + name
}

// seesOurFiles reports whether a path means the same to the caller as to this process.
func (c *call) seesOurFiles() bool {
	if !c.hasOtherViews {
		return true
	}
	for _, entry := range []string{"root", "ns/mnt"} {
		theirs, _ := os.Readlink(inProc(c.id, entry))
		if ours, _ := os.Readlink("/proc/self/" + entry); theirs != ours {
			return false
		}
	}
	return true
}
