package outputs

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Write is what a job did to an ignored path, or to one outside the worktree.
type Write struct {
	Name string
	// Before is the path's state ahead of the write. That of a file which the job never looked at may be Unknown.
	Before string
	// IsFromScratch says that nothing of what was there is kept, and WasRead that the job had read that first.
	IsFromScratch, WasRead bool
	// IsLog says that the job only appended to it, and IsCache that it lies in a cache.
	IsLog, IsCache bool
}

// A Run is one run of the job.
type Run struct {
	set     *Set
	journal journal
	// before has what lay among the declared outputs as the job began.
	before map[string]known
	// cleared says that earlier outputs were removed.
	cleared bool
}

type known struct {
	stamp digests.Stamp
	state string
}

// Begin removes what earlier runs of a job with declared outputs made, so that it starts as in a fresh checkout.
func (s *Set) Begin(isWatched bool) *Run {
	r := &Run{set: s, journal: journal{path: s.journalPath()}, before: map[string]known{}}
	if !s.IsDeclared() {
		return r
	}
	r.clear()
	onDisk, _ := s.find() // End meets the same error.
	var newest int64
	for _, e := range slices.Concat(onDisk.ignored, onDisk.visible) {
		r.before[e.path], newest = known{e.stamp, s.files.StateWith(e.path, e.stamp)}, max(newest, e.stamp.Ctime)
	}
	if newest > 0 {
		digests.Settle(newest)
	}
	if !isWatched {
		r.GoUnwatched()
	}
	return r
}

// GoUnwatched says that NoteWrite will not hear of the job's writes.
func (r *Run) GoUnwatched() {
	if r.set.IsDeclared() {
		r.journal.add(namesThereFirst, slices.Collect(maps.Keys(r.before))...)
	}
}

// clear leaves all if one has been changed, as by a build run by hand, since they may only be right together.
func (r *Run) clear() {
	s := r.set
	s.removeUnfinished()
	last := s.record.listOf(s.Job)
	if last.IsMixed {
		return
	}
	var own []string
	for f := range last.files.All() {
		if now := s.files.State(f.Name); now != f.State && now != fact.Absent {
			return
		}
		own = append(own, f.Name)
	}
	r.cleared = slices.ContainsFunc(own, func(name string) bool { return s.isProduct(name, s.files.Stamp(name)) })
	debuglog.Ignore(s.remove(own, nil), "clear earlier outputs")
}

// NoteWrite takes each absolute path that a watched job is about to write. It may be called from any goroutine.
func (r *Run) NoteWrite(path string) {
	s := r.set
	name, isInside := strings.CutPrefix(path, s.files.Root+"/")
	if !isInside || paths.Within(name, ".git") {
		return
	}
	stamp := s.files.Stamp(name)
	if !stamp.Exists() || s.record.Maker(name) == s.Job {
		r.journal.add(namesWritten, name)
		s.record.begin(s.Job, name)
	} else if stamp.IsFile() && s.record.Maker(name) == "" {
		r.journal.add(namesWritten, usersMark+name)
	}
}

// inferWrites is for a job that was not watched. What is new among its declared outputs is taken to be its
// own. A file that was there stays whose it was, since a write in place looks like one from scratch.
func (r *Run) inferWrites(onDisk found) (writes []Write) {
	for _, e := range onDisk.ignored {
		before, wasThere := r.before[e.path]
		switch {
		case !wasThere && r.wasMoved(e):
			writes = append(writes, Write{Name: e.path, Before: fact.Unknown, WasRead: true})
		case !wasThere:
			writes = append(writes, Write{Name: e.path, IsFromScratch: true})
		case identityOf(before.stamp) != identityOf(e.stamp) && !e.stamp.IsDir():
			writes = append(writes, Write{Name: e.path, Before: before.state})
		}
	}
	for name, before := range r.before {
		if !r.set.files.Stamp(name).Exists() {
			writes = append(writes, Write{Name: name, Before: before.state, WasRead: true})
		}
	}
	return append(writes, r.newFolders(writes)...)
}

// newFolders lists the declared folders that hold nothing but what is new.
func (r *Run) newFolders(writes []Write) (folders []Write) {
	isSeen := map[string]bool{}
	for name := range r.before {
		for dir := name; dir != "."; dir = path.Dir(dir) {
			isSeen[dir] = true
		}
	}
	rules := r.set.newView()
	for _, w := range writes {
		for dir := path.Dir(w.Name); !isSeen[dir] && rules.isDeclared(dir, true); dir = path.Dir(dir) {
			isSeen[dir], folders = true, append(folders, Write{Name: dir, IsFromScratch: true})
		}
	}
	return folders
}

// An identity is what a file keeps under a new name, mode or link count, none of which makes it the job's.
type identity struct {
	inode       uint64
	size, mtime int64
}

func identityOf(s digests.Stamp) identity { return identity{s.Inode, s.Size, s.Mtime} }

func (r *Run) wasMoved(e entry) bool {
	for _, before := range r.before {
		if identityOf(before.stamp) == identityOf(e.stamp) {
			return true
		}
	}
	return false
}

// makerOf says whose a file is once the job has written it. That is "" for the user's.
func (r *Run) makerOf(file *writtenFile, taken takings) string {
	isReplaced := file.IsFromScratch && !file.WasRead
	isNew := file.Before == fact.Absent || isReplaced
	switch {
	case wellknown.IsNote(file.Name):
		return r.set.Job
	case taken.mayBeIn(file, isNew):
		return ""
	case wellknown.IsSettings(file.Name) && !r.set.Declares(file.Name, false):
		return "" // People fill such a file in as soon as it is there, even while the job still runs.
	case isNew:
		return r.set.Job
	}
	return r.set.record.MakerOf(file.Name, file.Before)
}

// takings are the files of the user's that a job has read, and then removed or replaced.
type takings struct {
	// isAnyGone says that one was removed, as by mv or gzip. contents has the state that each had.
	isAnyGone bool
	contents  map[string]bool
}

// mayBeIn reports whether a file could hold all that is left of one of them.
func (t takings) mayBeIn(file *writtenFile, isNew bool) bool {
	if t.contents[file.state] {
		return true
	}
	return t.isAnyGone && isNew
}

func (r *Run) takingsOf(writes []Write) takings {
	taken := takings{contents: map[string]bool{}}
	for _, w := range writes {
		switch {
		case !w.WasRead, w.IsCache, !filepath.IsLocal(w.Name):
		case w.Before == fact.IsFolder, wellknown.IsNote(w.Name):
		case r.set.record.MakerOf(w.Name, w.Before) == "":
			taken.contents[w.Before] = true
			taken.isAnyGone = taken.isAnyGone || !r.set.files.Stamp(w.Name).Exists()
		}
	}
	return taken
}
