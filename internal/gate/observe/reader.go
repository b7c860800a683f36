package observe

import (
	"cmp"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A reader sorts the paths of one trace.
type reader struct {
	*Observation
	*Layout
	trace    *trace.Trace
	checkout *view.Checkout
	ignorer  *snapshot.Ignorer
	paths    map[string]*trace.Access
	around   *surroundings
	links    paths.Resolver

	// ownCaches has the tagged folders that the job wrote in.
	ownCaches map[string]bool
	// subjects has the handed files that the job read no more often than the others.
	subjects map[string]bool
	// pending has the facts about files that have yet to be read.
	pending []pendingFact
}

// A pendingFact is a File fact with the trace's word on its file.
type pendingFact struct {
	name string
	// access is nil if the job met the file only through a link of a copy.
	access *trace.Access
	// before is set for a file that the job wrote, and so is not to be read for its state.
	before *string
	// alias is another name of the same file, from the worktree.
	alias string
}

func newReader(o *Observation, t *trace.Trace) *reader {
	c := o.run.Checkout
	r := &reader{
		Observation: o, Layout: o.run.Layout, checkout: c, ignorer: c.Tree.Ignorer(),
		trace: t, paths: t.Paths, ownCaches: map[string]bool{}, links: paths.Resolver{},
	}
	r.around, r.pending = newSurroundings(r), make([]pendingFact, 0, len(t.Paths))
	return r
}

// survey finds out what the meaning of one path depends on of the others.
func (r *reader) survey() {
	isTagged := map[string]bool{}
	for path, access := range r.paths {
		if access.Use&trace.Writes == 0 {
			continue
		}
		r.wroteIn[filepath.Dir(path)] = true
		for dir := filepath.Dir(path); !paths.Within(r.root, dir); dir = filepath.Dir(dir) {
			if _, isKnown := isTagged[dir]; isKnown {
				break
			}
			isTagged[dir] = wellknown.IsBuildCache(dir)
			if isTagged[dir] {
				r.ownCaches[dir] = true
			}
		}
	}
	r.findSubjects()
	r.around.survey()
}

// findSubjects tells the files that a per_file job only judged from one that it read once more, as its config.
func (r *reader) findSubjects() {
	r.subjects = map[string]bool{}
	fewest := uint8(math.MaxUint8)
	reads := func(file snapshot.File) uint8 {
		if access := r.paths[filepath.Join(r.root, file.Path)]; access != nil {
			return access.Reads
		}
		return 0
	}
	for _, file := range r.run.Handed {
		if count := reads(file); count > 0 {
			fewest = min(fewest, count)
		}
	}
	for _, file := range r.run.Handed {
		r.subjects[file.Path] = reads(file) <= fewest
	}
}

func (r *reader) isInOwnCache(path string) bool {
	for dir := range r.ownCaches {
		if paths.Within(path, dir) {
			return true
		}
	}
	return false
}

func (r *reader) take(path string, access *trace.Access) {
	if name, isGits := r.inAdmin(path); isGits {
		r.takeAdmin(name, access)
		return
	}
	for _, top := range []string{r.root, r.home} {
		if paths.Within(path, top) {
			r.takeInside(cmp.Or(strings.TrimPrefix(path[len(top):], "/"), "."), path, access)
			return
		}
	}
	r.takeOutside(path, access)
}

func (r *reader) takeInside(name, path string, access *trace.Access) {
	c := r.checkout
	file, isTracked := c.Tree.Entry(name)
	switch {
	case filepath.Base(name) == ".git":
	case isTracked && file.Path == name:
		r.takeTracked(file, path, access)
	case isTracked && !r.isIgnored(name, access):
		r.tracked = append(r.tracked, file.Path)
	case c.Tree.HasFolder(name):
		r.takeFolder(name, path, access)
	case r.isLent(name) && paths.Within(path, r.root):
		r.takeLent(name, access)
	case r.isIgnored(name, access):
		r.takeIgnored(name, path, access)
	default:
		r.takeUntracked(name, path, access)
	}
}

func (r *reader) isIgnored(name string, access *trace.Access) bool {
	if r.checkout.Tree.IsIgnored(name) {
		return true
	}
	return r.ignorer.Ignores(name, r.isFolder(name, access))
}

func (r *reader) isFolder(name string, access *trace.Access) bool {
	if access.Use&trace.Created != 0 {
		return r.checkout.DiskOf(name).Stamp(name).IsDir()
	}
	return access.Before.Mode.IsDir()
}

func (r *reader) takeTracked(file snapshot.File, path string, access *trace.Access) {
	c := r.checkout
	isWritten := access.Use&trace.Writes != 0
	if isWritten {
		r.WroteTree = append(r.WroteTree, file.Path)
	}
	if r.subjects[file.Path] {
		return
	}
	hasNoStamp := isWritten || file.Mode == git.ModeSubmodule
	isAsScanned := hasNoStamp || isUnchanged(path, access)
	if c.Staging != nil {
		// An install may lead from a copy back to the worktree's own file.
		isAtHome := r.root != r.home && !paths.Within(path, r.root)
		isAnEdit := isAtHome && c.Staging.IsUnstaged(file.Path)
		if isAnEdit || !c.Tree.IsOnDisk(file) {
			isAsScanned = false
		}
	}
	if isAsScanned {
		r.tracked = append(r.tracked, file.Path)
	} else {
		r.unknown(file.Path)
	}
}

func (r *reader) unknown(name string) {
	r.facts = append(r.facts, fact.Fact{Kind: fact.File, Name: name, State: fact.Unknown})
}

// takeFolder is for one that was there, and that the job left there.
func (r *reader) takeFolder(name, path string, access *trace.Access) {
	if access.Use&trace.Listed != 0 {
		r.listed[name] = access
	}
	parent := r.paths[filepath.Dir(path)]
	isInListing := parent != nil && parent.Use&trace.Listed != 0
	isFoundOnAWalk := isInListing && access.Use&trace.Needed == 0
	switch {
	case name == ".", isFoundOnAWalk, access.Use&trace.Ensured != 0:
	case r.checkout.Tree.HasFolder(name):
		r.tracked = append(r.tracked, name)
	default:
		r.facts = append(r.facts, fact.Fact{Kind: fact.File, Name: name, State: r.stateOfFolder(name)})
	}
}

func (r *reader) stateOfFolder(name string) string {
	if wellknown.IsHollow(r.checkout.DiskOf(name).Path(name)) {
		return fact.Absent
	}
	return fact.IsFolder
}

// takeLent is for a link by which a copy borrows from the worktree. It stands for what the worktree has there.
func (r *reader) takeLent(name string, access *trace.Access) {
	if r.isCache(name, r.checkout.DiskOf(name).Stamp(name).IsDir()) {
		return
	}
	if access.Use&trace.Listed != 0 {
		r.listed[name] = &trace.Access{Before: trace.State{Ctime: r.checkout.DiskOf(name).Stamp(name).Ctime}}
	}
	r.pending = append(r.pending, pendingFact{name: name})
}

// takeUntracked is for a path that Git neither ignores nor had when the checkout was scanned.
func (r *reader) takeUntracked(name, path string, access *trace.Access) {
	c := r.checkout
	switch {
	case r.isFolder(name, access):
		r.takeIgnored(name, path, access)
	case access.Use&trace.Writes != 0:
		if access.Before.Exists || paths.Exists(path) {
			r.WroteTree = append(r.WroteTree, name)
		} else {
			r.Temporary = append(r.Temporary, name)
			r.takeLookBeforeMaking(name, access)
		}
	case !access.Before.Exists && !access.Unsteady:
		r.takeIgnored(name, path, access)
	case c.Disk.Classes.Of(name, false) == wellknown.Litter && access.Use == trace.Probed:
	case r.isStray(path, access):
		if r.unknown(name); access.Use&(trace.Read|trace.Executed) != 0 {
			r.Strays = append(r.Strays, name)
		}
	default:
		r.takeIgnored(name, path, access) // A pipe, or a sandbox's stub.
	}
}

func (r *reader) isLent(name string) bool {
	return r.checkout.IsInCopy() && r.checkout.DiskOf(name) != r.checkout.Disk
}

func (r *reader) isStray(path string, access *trace.Access) bool {
	hasContent := access.Before.Mode.IsRegular() && access.Before.Size > 0
	if r.checkout.Staging != nil && hasContent {
		return true // It is not staged.
	}
	if access.Before.Mode&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		return false
	}
	return r.checkout.Tree.IsNewerThanScan(access.Before.Ctime) || !isUnchanged(path, access)
}

// isCache reports whether an ignored path lies in a cache that its tool checks.
func (r *reader) isCache(name string, isDir bool) bool {
	set, job := r.run.Outputs, r.run.Node.Job
	switch {
	case set == nil:
	case set.Excludes(name, isDir):
		return true
	case wellknown.IsNote(name):
		// Where no outputs hang on it, it is checked against the sources like any cache.
		return job.Stage != config.Build && !set.IsDeclared()
	case set.Declares(name, isDir):
		return false
	}
	if r.isInOwnCache(filepath.Join(r.root, name)) {
		r.HasBuildCache = r.HasBuildCache || r.checkout.Disk.Classes.Of(name, isDir) == wellknown.BuildCache
		return true
	}
	return r.checkout.DiskOf(name).Classes.Of(name, isDir) == wellknown.Cache
}

func (r *reader) takeIgnored(name, path string, access *trace.Access) {
	isDir := r.isFolder(name, access)
	isCache := r.isCache(name, isDir)
	counts := !isCache && !r.checkout.IsUnread(name, isDir)
	if access.Use&trace.Writes != 0 {
		w := r.writeOf(name, access)
		w.IsCache = isCache
		// A copy has no record of the worktree's files.
		if paths.Within(path, r.root) {
			r.Writes = append(r.Writes, w)
		}
		if counts {
			r.takeWritten(w, path, access)
		}
		return
	}
	switch {
	case !counts:
	case isDir:
		r.takeEnsured(name, path, access)
		r.takeFolder(name, path, access)
	default:
		r.pending = append(r.pending, pendingFact{name: name, access: access})
	}
}

// finish reads the files that the job read.
func (r *reader) finish() {
	r.around.finish()
	first := len(r.facts)
	r.facts = append(r.facts, make([]fact.Fact, len(r.pending))...)
	parallel.Batches(len(r.pending), func(i int) { r.facts[first+i] = r.factOf(r.pending[i]) })
	for i, pending := range r.pending {
		if pending.alias != "" {
			f := r.facts[first+i]
			f.Name = pending.alias
			r.facts = append(r.facts, f)
		}
	}
	slices.Sort(r.WroteTree)
	slices.Sort(r.tracked)
	r.tracked = slices.Compact(r.tracked)
}

func (r *reader) factOf(p pendingFact) fact.Fact {
	files, f := r.checkout.DiskOf(p.name), fact.Fact{Kind: fact.File, Name: p.name}
	switch {
	case p.before != nil:
		f.State, f.Left = *p.before, files.State(p.name)
	case p.access == nil:
		f.State = files.State(p.name)
	case p.access.Unsteady:
		f.State = fact.Unknown
	case !p.access.Before.Exists:
	case p.access.Before.Mode.IsDir():
		f.State = r.stateOfFolder(p.name)
	default:
		if f.State = files.State(p.name); !isUnchanged(files.Path(p.name), p.access) {
			f.State = fact.Unknown
		}
	}
	return f
}

// stampOf is for a regular file.
func stampOf(s trace.State) digests.Stamp {
	mode := unix.S_IFREG | uint32(s.Mode.Perm())
	return digests.Stamp{Inode: s.Inode, Size: s.Size, Mtime: s.Mtime, Ctime: s.Ctime, Mode: mode}
}

// isUnchanged reports whether a path is still as the job found it.
func isUnchanged(path string, access *trace.Access) bool {
	var now unix.Stat_t
	before := access.Before
	switch {
	case unix.Lstat(path, &now) != nil:
		return !before.Exists && !access.Unsteady
	case access.Unsteady, now.Ino != before.Inode:
		return false
	case !before.Mode.IsRegular():
		return true // The times of a pipe or a device change with its use.
	case now.Size != before.Size, now.Mtim.Nano() != before.Mtime:
		return false
	}
	// pnpm and uv link one file into many worktrees, and each new link gives it a new ctime.
	return now.Ctim.Nano() == before.Ctime || now.Nlink > 1
}
