package outputs

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Uses tell what was done to a file that no run made. Each is false where that is not known.
type Uses interface {
	WasReadFirst(path string) bool
	WasNeverWritten(path string) bool
}

// A Run is one run of the job.
type Run struct {
	// Uses may be nil.
	Uses Uses

	set *Set
	// before has what was there as the job began, and own those of them that an earlier run made.
	before map[string]digests.Stamp
	own    map[string]bool
	given  []blobs.Name
	// cleared says that earlier outputs were removed.
	cleared bool
	// resumed says that the job may have built on notes that no run made.
	resumed bool
}

// Begin removes what earlier runs made, since afterwards nobody could tell a
// stale file from one that a build found up to date. If one of those files has
// been changed, as by a build run by hand, all stay: they may only be right together.
func (s *Set) Begin() *Run {
	r := &Run{set: s, before: map[string]digests.Stamp{}, own: map[string]bool{}}
	onDisk, _ := s.find() // End meets the same error.
	last := s.readMade()
	listed, isIntact := indexOf(last.Files), true
	r.given = s.given(last, onDisk)
	var own []entry
	for _, e := range onDisk.ignored {
		if _, isKnown, _ := s.identify(e, listed[e.path]...); isKnown || e.stamp.IsDir() {
			own, r.own[e.path] = append(own, e), true
		} else {
			s.noteTail(e)
			isIntact = isIntact && (listed[e.path] == nil || litter().Matches(e.path))
		}
	}
	dirs := folders{root: s.Root}
	defer dirs.close()
	_ = s.remove(&dirs, onDisk.aside, nil, r.given)
	isClear := isIntact && s.remove(&dirs, own, nil, r.given) == nil
	r.cleared = isClear && slices.ContainsFunc(own, s.isProduct)
	var newest int64
	for _, e := range slices.Concat(onDisk.ignored, onDisk.visible) {
		if !isClear || !r.own[e.path] {
			r.before[e.path], newest = e.stamp, max(newest, e.stamp.Ctime)
			r.resumed = r.resumed || s.isNote(e.path)
		}
	}
	if newest > 0 {
		digests.Settle(newest)
	}
	return r
}

// A Capture is what a run left.
type Capture struct {
	// Manifest is empty if the job made nothing. It is Unknown unless the files
	// are all that the job makes, and only that.
	Manifest blobs.Digest
	// Root is the worktree's path, if the files are right only there.
	Root string

	// Leftovers were there before, and the job did not make them anew. Foreign has those
	// that no run made, and Updated those of them that it changed but did not write anew.
	Leftovers, Foreign, Updated []string
	// Visible has what Git does not ignore, and Detours the symlinks in place of folders.
	Visible, Detours []string
	// Shared is a file that is also an output of the job SharedWith.
	Shared, SharedWith string
	// Empty has the patterns that select no ignored file.
	Empty []string
	// Vanished says that the job made nothing, though an earlier run did.
	Vanished bool
	// Err is why the files could not be read or stored.
	Err error
}

// End lists what the job made, and stores it if keep is set. others are the outputs of other jobs.
func (r *Run) End(ctx context.Context, keep bool, others []*Set) Capture {
	s := r.set
	onDisk, err := s.find()
	if err != nil {
		return Capture{Manifest: Unknown, Err: err}
	}
	c := Capture{Detours: onDisk.detours, Empty: s.emptyPatterns(onDisk.ignored)}
	own, isWhole := r.sort(onDisk, others, &c)
	hasFile := slices.ContainsFunc(own, s.isProduct)
	if c.Vanished = r.cleared && !hasFile; !hasFile && !c.Vanished && onDisk.hasTracked {
		s.writeMade(made{})
		return Capture{} // Ignored files that lie among a generator's tracked ones are none of its business.
	}
	now, err := s.describeAll(own, &c)
	now.Given = r.given
	var encoded []byte
	switch c.Err = err; {
	case !keep || !isWhole || err != nil || c.Vanished || c.Leftovers != nil || c.Detours != nil || c.Shared != "":
		c.Manifest = Unknown
	case len(now.Files) > 0:
		if encoded, c.Err = now.manifest().Encode(); c.Err != nil {
			c.Manifest = Unknown
			break
		}
		c.Manifest = blobs.DigestOf(encoded)
		now.Manifest = c.Manifest
	}
	s.writeMade(now)
	if now.Manifest != "" {
		c.Err = s.store.Add(ctx, encoded, func(file blobs.File) (io.ReadCloser, error) { return blobs.OpenFile(s.absolute(string(file.Path))) })
	}
	return c
}

// sort returns the entries that a run made, and tells c of the others.
func (r *Run) sort(onDisk found, others []*Set, c *Capture) (own []entry, isWhole bool) {
	isWhole = true
	isNew := func(e entry) bool {
		stamp, wasThere := r.before[e.path]
		return !wasThere || wasWritten(stamp, e.stamp)
	}
	views := make([]view, len(others))
	for i, other := range others {
		views[i] = other.newView()
	}
	wasAnyRead, gone := r.usersFilesGone(onDisk)
	mayBeMadeOfUsers := func(e entry) bool {
		_, wasThere := r.before[e.path]
		return gone[identityOf(e.stamp)] || wasAnyRead && !wasThere && !r.own[e.path] && r.set.isProduct(e)
	}
	for _, e := range onDisk.ignored {
		switch other := slices.IndexFunc(views, func(v view) bool { return v.isDeclared(e.path, false) }); {
		case r.set.isLitter(e.path) && (other >= 0 || !isNew(e) && !r.own[e.path]):
		case other >= 0:
			c.Shared, c.SharedWith = e.path, others[other].Job
		case isNew(e) && (r.buildsOnUsersFile(e) || mayBeMadeOfUsers(e)):
			c.Leftovers, c.Foreign, c.Updated = append(c.Leftovers, e.path), append(c.Foreign, e.path), append(c.Updated, e.path)
		case isNew(e) || e.stamp.IsDir():
			own, isWhole = append(own, e), isWhole && (!r.resumed || !r.set.isNote(e.path))
		case r.own[e.path]:
			own, c.Leftovers = append(own, e), append(c.Leftovers, e.path)
		default:
			c.Leftovers, c.Foreign = append(c.Leftovers, e.path), append(c.Foreign, e.path)
		}
	}
	for _, e := range onDisk.visible {
		isWhole = isWhole && !isNew(e)
		if name := path.Base(e.path); name != ".gitkeep" && name != ".gitignore" || isNew(e) {
			c.Visible = append(c.Visible, e.path)
		}
	}
	return own, isWhole
}

// buildsOnUsersFile reports whether a file that the job wrote may still hold what its owner put there.
func (r *Run) buildsOnUsersFile(e entry) bool {
	before, wasThere := r.before[e.path]
	if !wasThere || r.own[e.path] || !r.set.isProduct(e) || r.set.isLitter(e.path) {
		return false
	}
	isOnlyTouched := r.Uses != nil && before.Inode == e.stamp.Inode && r.Uses.WasNeverWritten(e.path)
	return isOnlyTouched || r.wasReadFirst(e.path) || r.set.wasAddedTo(entry{e.path, before}, e)
}

func (r *Run) wasReadFirst(path string) bool { return r.Uses != nil && r.Uses.WasReadFirst(path) }

// usersFilesGone finds the user's files that are no longer under their names. It says whether
// the job read one, as gzip does before it removes it, and has the stamps of all.
func (r *Run) usersFilesGone(onDisk found) (wasAnyRead bool, gone map[identity]bool) {
	left := maps.Clone(r.before)
	for _, e := range slices.Concat(onDisk.ignored, onDisk.visible) {
		delete(left, e.path)
	}
	gone = map[identity]bool{}
	for path, stamp := range left {
		if !r.own[path] && r.set.isProduct(entry{path, stamp}) && !r.set.isLitter(path) {
			wasAnyRead, gone[identityOf(stamp)] = wasAnyRead || r.wasReadFirst(path), true
		}
	}
	return wasAnyRead, gone
}

func (s *Set) isProduct(e entry) bool { return !e.stamp.IsDir() && !s.isNote(e.path) }

// An identity is what a file keeps under a new name, mode or link count, none of which makes it the job's.
type identity struct {
	inode       uint64
	size, mtime int64
}

func identityOf(s digests.Stamp) identity { return identity{s.Inode, s.Size, s.Mtime} }

func wasWritten(before, after digests.Stamp) bool { return identityOf(before) != identityOf(after) }

// describeAll leaves out what it cannot read, and tells c whether the rest is bound to this path.
func (s *Set) describeAll(entries []entry, c *Capture) (made, error) {
	if len(entries) == 0 {
		return made{}, nil
	}
	digests.Settle(slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.stamp.Ctime, b.stamp.Ctime) }).stamp.Ctime)
	files := make([]madeFile, len(entries))
	var isBound atomic.Bool
	err := parallel.Each(len(entries), runtime.GOMAXPROCS(0), func(i int) error {
		root := search{text: []byte(s.Root), isFound: isBound.Load()}
		file, err := s.describe(entries[i], &root)
		if files[i] = (madeFile{file, entries[i].stampText()}); root.isFound || leavesWorktree(file) {
			isBound.Store(true)
		}
		return err
	})
	if isBound.Load() {
		c.Root = s.Root
	}
	return made{Files: slices.DeleteFunc(files, func(file madeFile) bool { return file.Path == "" })}, err
}

func (s *Set) emptyPatterns(entries []entry) []string {
	return slices.DeleteFunc(slices.Clone(s.Patterns), func(line string) bool {
		list := pattern.Compile([]string{line})
		return strings.HasPrefix(line, "!") || slices.ContainsFunc(entries, func(e entry) bool { return !e.stamp.IsDir() && list.Matches(e.path) })
	})
}
