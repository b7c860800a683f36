package trace

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The listener never learns how a call went. So each function here first asks whether the call is bound to fail. Then
// it writes nothing, and has only probed what made it fail.

func (c *call) noteOpen(dir, nameArg int, flags uint64) {
	has := func(wanted uint64) bool { return flags&wanted == wanted }
	name, _ := c.text(c.args[nameArg])
	isExclusive := has(unix.O_CREAT | unix.O_EXCL)
	p := c.find(c.absolute(dir, name), !has(unix.O_NOFOLLOW) && !isExclusive)
	isLog := has(unix.O_APPEND) && !has(unix.O_TRUNC)
	isLog = isLog && p.mayBeLog()
	switch {
	case has(unix.O_PATH):
		c.use(p, Probed)
	case has(unix.O_TMPFILE) && p.exists():
		c.use(p, Needed)
	case isExclusive, !p.exists() && has(unix.O_CREAT|unix.O_TRUNC):
		c.create(p)
	case !p.exists() && has(unix.O_CREAT):
		c.createIfAbsent(p)
	case !p.exists(), has(unix.O_DIRECTORY):
		c.use(p, Probed)
	case p.info.Mode().IsRegular():
		c.openRegular(p, flags)
	default:
		c.use(p, Probed)
		if p.info.Mode()&fs.ModeNamedPipe != 0 && !has(unix.O_NONBLOCK) {
			c.thread.pipe = &pipeOpening{args: c.args, name: name, nameAt: c.args[nameArg]}
		}
	}
	if isLog && p.Use&Writes != 0 {
		p.Use |= Appended
	}
}

// mayBeLog reports whether the job has so far at most appended to a file.
func (p place) mayBeLog() bool {
	if p.entry == nil {
		return false
	}
	return p.Use&Writes == 0 || p.Use&Appended != 0
}

// noteMkdir is createIfAbsent for a folder.
func (c *call) noteMkdir(p place) {
	if c.createIfAbsent(p); p.exists() {
		c.use(p, Ensured)
	}
}

func (c *call) openRegular(p place, flags uint64) {
	access, truncates := flags&unix.O_ACCMODE, flags&unix.O_TRUNC != 0
	switch {
	case access == unix.O_RDONLY && !truncates:
		c.use(p, Read)
	case p.isSkipped:
	case !isWritable(p.path()):
		c.use(p, Probed)
	case truncates:
		c.use(place{entry: p.parent}, Needed)
		c.record.write(p, Created)
	default:
		c.use(place{entry: p.parent}, Needed)
		if access == unix.O_RDWR {
			c.use(p, Read)
		}
		c.record.write(p, Modified)
	}
}

// isWritable is wrong only on the side of yes.
func isWritable(path string) bool {
	err := unix.Access(path, unix.W_OK)
	return !errors.Is(err, unix.EACCES) && !errors.Is(err, unix.EROFS)
}

// mayChange reports whether a name can be made or removed in the folder of p.
func mayChange(p place) bool {
	if p.entry == nil || p.isCutOff {
		return false
	}
	return p.isSkipped || isWritable(p.parent.path())
}

// create notes a call that makes a name only where there is none. It returns nil if the call will fail.
func (c *call) create(p place) *entry {
	if p.exists() || !mayChange(p) {
		c.use(p, Probed)
		return nil
	}
	c.use(place{entry: p.parent}, Needed)
	return c.record.write(p, Created)
}

// createIfAbsent is create for a call after which the job would go on with whatever was there.
func (c *call) createIfAbsent(p place) {
	if p.entry == nil {
		return
	}
	isFirst := p.lastWrite == 0 || p.wasMadeIfAbsent
	if made := c.create(p); made != nil {
		made.wasMadeIfAbsent = isFirst
	}
}

// noteAlter notes a change of mode, owner, times or attributes.
func (c *call) noteAlter(path string, follows bool) {
	p := c.find(path, follows)
	if p.exists() && mayAlter(p) {
		c.record.write(p, Modified)
	} else {
		c.use(p, Probed)
	}
}

func mayAlter(p place) bool { return int(statOf(p).Uid) == os.Geteuid() || isWritable(p.path()) }

func statOf(p place) *syscall.Stat_t { return p.info.Sys().(*syscall.Stat_t) }

func (c *call) noteRemove(path string, wantsFolder bool) {
	p := c.findName(path)
	switch {
	case !p.exists(), p.isFolder != wantsFolder, !mayChange(p):
		c.use(p, Probed)
	case p.isFolder:
		c.use(p, Listed)
		if isEmptied(p) {
			c.record.write(p, Removed)
		}
	default:
		c.record.write(p, Removed)
	}
}

// isEmptied reports whether a folder holds nothing, but for what another thread is about to remove.
func isEmptied(folder place) bool {
	const enough = 64
	file, err := os.OpenFile(folder.path(), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return true
	}
	defer file.Close()
	names, _ := file.Readdirnames(enough)
	for _, name := range names {
		if !folder.isSkipped && folder.child(name).lastWrite != Removed {
			return false
		}
	}
	return true
}

func (c *call) noteLink(oldPath, newPath string, follows bool) {
	// A file from O_TMPFILE is linked from no place.
	from, to := c.find(oldPath, follows), c.findName(newPath)
	if from.entry != nil && !isLinkable(from, to) {
		c.use(from, Probed)
		c.use(to, Probed)
		return
	}
	c.use(from, Read)
	c.create(to)
}

func isLinkable(from, to place) bool {
	if !from.exists() || from.isFolder {
		return false
	}
	return mayChange(to) && isOnOneDevice(from, to)
}

// isOnOneDevice compares the folders, since overlayfs gives a file the device of its layer.
func isOnOneDevice(from, to place) bool {
	if from.parent == to.parent {
		return true
	}
	var first, second unix.Stat_t
	if unix.Stat(from.parent.path(), &first) != nil || unix.Stat(to.parent.path(), &second) != nil {
		return true
	}
	return first.Dev == second.Dev
}
