package trace

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// mostPaths bounds the paths that a record keeps for their reads. Writes are always kept.
	mostPaths = 300_000
	// mostApart bounds the reads of all subtrees together. Each takes a fraction of what a path does.
	mostApart = 1_000_000
	mostGaps  = 20
)

// A record is a Trace in the making. It holds the paths as a tree, which also saves looking up each folder again.
type record struct {
	Options
	trace     Trace
	root      *entry
	room      int
	roomApart int
	subtrees  []*subtree
	programs  map[[2]string]bool
	// interpreters has what each program that the job has not written names as its interpreter.
	interpreters  map[*entry]interpreter
	libuvPrograms map[string]bool
}

// An entry is one path.
type entry struct {
	Access
	// name is the last part of the path. Whole paths would take half of all the memory.
	name     string
	parent   *entry
	children map[string]*entry
	// skips is the part of Options.Skip that lies at this path or below. It is nil if there is none.
	skips *Folders
	// target is that of a symlink, and isFolder that of the latest look.
	target   string
	isFolder bool

	// isKept says that the entry is in the tree.
	isKept bool
	// isSkipped says that its uses are not recorded. It is still looked up, since a symlink may lead out again.
	isSkipped bool
	// isFickle says that it may be another thing at any moment, and so may all that lies in it.
	isFickle bool
	// wasSeen says that Before is set, and wasRead that the job or a subtree has read or probed it.
	wasSeen, wasRead bool
	// lastWrite is the latest of Created and Removed. The call may not have happened yet.
	lastWrite Use
	// wasMadeIfAbsent says that the job made it by a call that would have kept what was there.
	wasMadeIfAbsent bool
}

type subtree struct {
	command Command
	uses    map[*entry]Use
}

func newRecord(options Options) *record {
	r := &record{
		Options: options, root: &entry{isKept: true, skips: options.Skip},
		room: mostPaths, roomApart: mostApart,
		programs: map[[2]string]bool{}, interpreters: map[*entry]interpreter{}, libuvPrograms: map[string]bool{},
	}
	r.root.parent = r.root
	info, _ := os.Lstat("/")
	r.root.see(info)
	r.reserve("/dev/shm")
	for _, folder := range []string{"/dev", "/proc", "/sys"} {
		r.reserve(folder).isSkipped = true
	}
	r.reserve("/proc").isFickle = true
	return r
}

func (r *record) reserve(path string) *entry {
	at := r.root
	for name := range strings.SplitSeq(strings.Trim(filepath.Clean(path), "/"), "/") {
		at = r.keep(at.child(name))
	}
	return at
}

// child returns the entry for a name in a folder. A new one is not in the tree until it is kept.
func (e *entry) child(name string) *entry {
	if known := e.children[name]; known != nil {
		return known
	}
	child := &entry{name: strings.Clone(name), parent: e, isSkipped: e.isSkipped, isFickle: e.isFickle}
	if e.skips != nil {
		child.skips = e.skips.below[name]
	}
	if child.skips != nil && child.skips.isMember {
		child.isSkipped = true
	}
	return child
}

func (e *entry) path() string {
	if e.parent == e {
		return "/"
	}
	var room [256]byte
	return string(e.appendPath(room[:0]))
}

func (e *entry) appendPath(path []byte) []byte {
	if e.parent == e {
		return path
	}
	return append(append(e.parent.appendPath(path), '/'), e.name...)
}

// keep puts an entry in the tree, and returns the one that is there now.
func (r *record) keep(e *entry) *entry {
	if e.isKept {
		return e
	}
	e.parent = r.keep(e.parent)
	if known := e.parent.children[e.name]; known != nil {
		return known
	}
	if e.parent.children == nil {
		e.parent.children = map[string]*entry{}
	}
	e.parent.children[e.name], e.isKept = e, true
	r.room--
	return e
}

// see takes the result of a look at a path, which is nil if nothing is there.
func (e *entry) see(info fs.FileInfo) {
	e.isFolder, e.target = info != nil && info.IsDir(), ""
	switch {
	case !e.wasSeen:
		e.wasSeen, e.Before = true, stateOf(info)
	case e.lastWrite == 0 && e.Before.Exists != (info != nil):
		e.Unsteady = true
	}
}

func stateOf(info fs.FileInfo) State {
	if info == nil {
		return State{}
	}
	stat := info.Sys().(*syscall.Stat_t)
	return State{
		Exists: true, Mode: info.Mode(), Size: stat.Size,
		Mtime: stat.Mtim.Nano(), Ctime: stat.Ctim.Nano(), Inode: stat.Ino,
	}
}

// read notes a use of what was there before the job.
func (r *record) read(e *entry, use Use, apart *subtree) {
	if e.isSkipped {
		return
	}
	if e.lastWrite != 0 {
		if e.wasMadeIfAbsent && use&(Read|Executed|Listed) != 0 {
			e.ReadBack = true
		}
		return
	}
	if !e.isKept && r.room <= 0 {
		r.miss(fmt.Sprintf("it used more than %d paths", mostPaths))
		return
	}
	e = r.keep(e)
	e.wasRead = true
	if use == Read && e.Reads < math.MaxUint8 {
		e.Reads++
	}
	switch {
	case apart == nil:
		e.Use |= use
	case apart.uses[e] != 0:
		apart.uses[e] |= use
	case r.roomApart > 0:
		apart.uses[e] = use
		r.roomApart--
	default:
		// The job as a whole answers for it then, which is the safe side.
		e.Use |= use
	}
}

// write notes a write that is about to happen.
func (r *record) write(p place, use Use) *entry {
	e := p.entry
	if use != Modified && p.exists() {
		e.isFickle = e.isFickle || !p.info.Mode().IsRegular()
	}
	if e.isSkipped {
		return e
	}
	e = r.keep(e)
	if e.Use&Writes == 0 {
		if e.wasRead || use == Modified {
			r.digest(e, p.info)
		}
		if r.OnWrite != nil {
			r.OnWrite(e.path())
		}
	}
	delete(r.interpreters, e)
	e.Use &^= Appended
	if use != Modified {
		e.lastWrite, e.wasMadeIfAbsent = use, false
	} else if e.lastWrite != 0 {
		return e
	}
	e.Use |= use
	return e
}

// digest keeps the content of a file that is about to be lost.
func (r *record) digest(e *entry, now fs.FileInfo) {
	if now == nil || !now.Mode().IsRegular() {
		return
	}
	// A hard link moves the ctime alone.
	state := stateOf(now)
	state.Ctime = e.Before.Ctime
	e.Unsteady = e.Unsteady || state != e.Before

	file, err := openRegular(e.path())
	if err != nil {
		return
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err == nil {
		e.Digest = (*[sha256.Size]byte)(hash.Sum(nil))
	}
}

// openRegular does not wait if a named pipe has taken the file's place.
func openRegular(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
}

func (r *record) miss(why string) {
	if len(r.trace.Gaps) < mostGaps && !slices.Contains(r.trace.Gaps, why) {
		r.trace.Gaps = append(r.trace.Gaps, why)
	}
}

func (r *record) finish() *Trace {
	seen := r.trace
	seen.Paths = make(map[string]*Access, mostPaths-r.room)
	r.root.collect(seen.Paths)
	slices.Sort(seen.Gaps)

	// Many runs of one program read the same files in the same way.
	type reading struct {
		*entry
		Use
	}
	type named struct {
		path   string
		access *Access
	}
	shared := map[reading]named{}
	for _, apart := range r.subtrees {
		paths := make(map[string]*Access, len(apart.uses))
		for e, use := range apart.uses {
			found, isKnown := shared[reading{e, use}]
			if !isKnown {
				found = named{e.path(), new(e.Access)}
				found.access.Use = use
				shared[reading{e, use}] = found
			}
			paths[found.path] = found.access
		}
		apart.uses = nil
		seen.Apart = append(seen.Apart, &Subtree{Command: apart.command, Paths: paths})
	}
	return &seen
}

func (e *entry) collect(paths map[string]*Access) {
	if e.Use != 0 {
		paths[e.path()] = &e.Access
	}
	for _, child := range e.children {
		child.collect(paths)
	}
	e.children = nil
}
