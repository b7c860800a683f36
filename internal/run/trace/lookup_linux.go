package trace

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A place is where the lookup of a path ended. Its entry is nil if that is nowhere in the file system.
type place struct {
	*entry
	// info is nil if nothing is there.
	info fs.FileInfo
	// isCutOff says that a folder on the way is missing.
	isCutOff bool
}

func (p place) exists() bool { return p.info != nil }

// findName is find for a call that makes or removes a name, and follows no symlink there even before a slash.
func (c *call) findName(path string) place { return c.find(strings.TrimRight(path, "/"), false) }

// find follows an absolute path as the kernel does, and notes each symlink on the way.
func (c *call) find(path string, followsLast bool) place {
	const mostLinks = 40
	if path == "" || !c.seesOurFiles() {
		return place{}
	}
	at, links, isFickle := c.record.root, 0, false
	for rest, more := path, true; more; {
		var name string
		name, rest, more = strings.Cut(rest, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			c.use(place{entry: at}, Probed)
			at = at.parent
			continue
		}
		if len(name) > unix.NAME_MAX {
			return place{}
		}
		next := place{entry: at.child(c.asCallerMeans(at, name))}
		isFickle = isFickle || next.isFickle
		isKnown := next.isFolder || next.target != ""
		if isFickle || !isKnown {
			next = c.look(next.entry)
		} else if !more {
			next = c.look(next.entry)
		}
		switch follows := more || followsLast; {
		case follows && next.target != "":
			if links++; links > mostLinks {
				return place{}
			}
			if next.isSkipped && isDeleted(next.target) {
				return place{}
			}
			c.use(next, Followed)
			if strings.HasPrefix(next.target, "/") {
				at = c.record.root
			}
			rest, more = joinRest(next.target, rest, more), true
		case !more:
			return next
		case next.isFolder:
			at = next.entry
		default:
			return c.beyond(next, rest)
		}
	}
	return c.look(at)
}

func joinRest(target, rest string, more bool) string {
	if !more {
		return target
	}
	return target + "/" + rest
}

// asCallerMeans replaces the names in /proc that would lead to this process.
func (c *call) asCallerMeans(folder *entry, name string) string {
	if folder.path != "/proc" {
		return name
	}
	if name == "self" || name == "thread-self" {
		return strconv.Itoa(c.id)
	}
	return name
}

// beyond ends a lookup that goes on past something that is no folder.
func (c *call) beyond(obstacle place, rest string) place {
	names := slices.DeleteFunc(strings.Split(rest, "/"), func(name string) bool { return name == "" || name == "." })
	if len(names) == 0 || slices.Contains(names, "..") {
		// No clean path stands for this one.
		c.use(obstacle, Probed)
		return place{entry: obstacle.entry, isCutOff: true}
	}
	at := obstacle.entry
	for _, name := range names {
		if len(name) > unix.NAME_MAX {
			return place{}
		}
		at = at.child(name)
		at.see(nil)
	}
	// Another thread's mkdir may have been let through, and be about to happen.
	isOnItsWay := !obstacle.exists() && at.parent.lastWrite == Created
	return place{entry: at, isCutOff: !isOnItsWay}
}

// look asks the disk what is at a path now.
func (c *call) look(e *entry) place {
	info, err := os.Lstat(e.path)
	if errors.Is(err, unix.ENAMETOOLONG) && len(e.path) >= unix.PathMax {
		c.record.miss(tooDeep)
	}
	e.see(info)
	if info != nil && info.Mode()&fs.ModeSymlink != 0 {
		e.target, _ = os.Readlink(e.path)
	}
	isWorthKeeping := e.isFolder && !e.isFickle
	if isWorthKeeping && c.record.room > 0 {
		e = c.record.keep(e)
	}
	return place{entry: e, info: info}
}

// use notes a read by the caller.
func (c *call) use(p place, use Use) {
	if p.entry != nil {
		c.record.read(p.entry, use, c.thread.apart)
	}
}

func (c *call) noteProbe(path string, follows bool) { c.use(c.find(path, follows), Probed) }
