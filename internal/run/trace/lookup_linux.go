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
	p, isKnown := c.walk(path, followsLast)
	if isKnown {
		return c.look(p.entry)
	}
	return p
}

// noteProbe takes no second look at a folder. Half of a compiler's calls ask whether one is a symlink.
func (c *call) noteProbe(path string, follows bool) {
	p, isKnown := c.walk(path, follows)
	if isKnown && !p.isFolder {
		p = c.look(p.entry)
	}
	c.use(p, Probed)
}

// walk is find, but for a folder or symlink that is known from an earlier look, it leaves the place's info unset.
func (c *call) walk(path string, followsLast bool) (_ place, isKnown bool) {
	const mostLinks = 40
	if path == "" || !c.seesOurFiles() {
		return place{}, false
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
			return place{}, false
		}
		next := place{entry: at.child(c.asCallerMeans(at, name))}
		isFickle = isFickle || next.isFickle
		if isKnown = !isFickle && next.leadsOn(); !isKnown {
			next = c.look(next.entry)
		}
		switch follows := more || followsLast; {
		case follows && next.target != "":
			if links++; links > mostLinks {
				return place{}, false
			}
			if next.isSkipped && isDeleted(next.target) {
				return place{}, false
			}
			c.use(next, Followed)
			if strings.HasPrefix(next.target, "/") {
				at = c.record.root
			}
			rest, more = joinRest(next.target, rest, more), true
		case !more:
			return next, isKnown
		case next.isFolder:
			at = next.entry
		default:
			return c.beyond(next, rest), false
		}
	}
	return c.look(at), false
}

func (e *entry) leadsOn() bool { return e.isFolder || e.target != "" }

func joinRest(target, rest string, more bool) string {
	if !more {
		return target
	}
	return target + "/" + rest
}

// asCallerMeans replaces the names in /proc that would lead to this process.
func (c *call) asCallerMeans(folder *entry, name string) string {
	if folder.name != "proc" || folder.parent != c.record.root {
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
	path := e.path()
	info, err := os.Lstat(path)
	if errors.Is(err, unix.ENAMETOOLONG) && len(path) >= unix.PathMax {
		c.record.miss(tooDeep)
	}
	e.see(info)
	if info != nil && info.Mode()&fs.ModeSymlink != 0 {
		e.target, _ = os.Readlink(path)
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
