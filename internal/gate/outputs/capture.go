package outputs

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Capture is what a run left.
type Capture struct {
	// Made has the files, symlinks and empty folders that the job wrote.
	Made fact.Set
	// Product digests those that other jobs are meant to use.
	Product string
	// Manifest names those that can be restored, and BoundTo the one Place where they are right, if there is one.
	Manifest blobs.Digest
	BoundTo  string
	// Secret names a variable whose value one of those files holds.
	Secret string
	// HasMore says that the job left what no replay repeats: it added to a file, or removed another job's.
	HasMore bool
	// IsUncertain says that the job's declared outputs could not be told from other files.
	IsUncertain bool

	// Foreign has the files among the declared outputs that no run made.
	Foreign []string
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

// An Ending is how a run went.
type Ending struct {
	// Writes are those that were seen. IsWatched says that they are all.
	Writes    []Write
	IsWatched bool
	// Stores has the files stored, so that a replay can put them back.
	Stores bool
	// Secrets has the values of variables that must not leave the machine, by their names.
	Secrets map[string]string
	// Others are the declared outputs of other jobs that could meet this one's.
	Others []*Set
}

// End records what the job made. Call it as soon as the job has ended, however it went.
func (r *Run) End(ctx context.Context, end Ending) (c Capture) {
	defer r.journal.close()
	s, writes := r.set, end.Writes
	defer s.record.end(s.Job)
	var onDisk found
	if s.IsDeclared() {
		onDisk, c.Err = s.find()
		if !end.IsWatched {
			writes = withInferred(writes, r.inferWrites(onDisk))
		}
	}
	written := r.describe(writes, end, &c)
	c.HasMore = slices.ContainsFunc(written, r.isUnrepeatable)
	isMixed := r.claim(writes, written)
	c.Made, c.Product = s.madeOf(written)
	if s.IsDeclared() {
		r.inspect(onDisk, end, &c)
		s.record.setMixed(s.Job, isMixed)
	}
	if end.Stores && !c.IsUncertain {
		s.keep(ctx, written, &c)
	}
	return c
}

func (r *Run) isUnrepeatable(file *writtenFile) bool {
	if file.stamp.Exists() {
		return file.IsLog && !file.isMade
	}
	maker := r.set.record.MakerOf(file.Name, file.Before)
	return maker != "" && maker != r.set.Job
}

func withInferred(seen, inferred []Write) []Write {
	isSeen := map[string]bool{}
	for _, w := range seen {
		isSeen[w.Name] = true
	}
	return append(slices.Clone(seen), slices.DeleteFunc(inferred, func(w Write) bool { return isSeen[w.Name] })...)
}

// claim enters each file under its maker, and reports whether the job built on one of the user's.
func (r *Run) claim(writes []Write, written []*writtenFile) (isMixed bool) {
	s, taken := r.set, r.takingsOf(writes)
	byMaker := map[string][]fact.Fact{}
	for _, file := range written {
		if !filepath.IsLocal(file.Name) {
			continue
		}
		if file.maker = r.makerOf(file, taken); file.state == fact.Absent {
			file.maker = s.Job
		}
		if file.maker != "" {
			byMaker[file.maker] = append(byMaker[file.maker], file.fact())
		} else if file.WasRead {
			isMixed = true
		}
	}
	for maker, files := range byMaker {
		s.record.Claim(maker, files)
	}
	s.record.claimCache(s.Job, slices.DeleteFunc(slices.Clone(writes), func(w Write) bool { return !w.IsCache }))
	return isMixed
}

// madeOf leaves out of the product what a job with declared outputs wrote beside them, and what lies in temp.
func (s *Set) madeOf(written []*writtenFile) (made fact.Set, product string) {
	var all, meant []fact.Fact
	for _, file := range written {
		if !file.isMade {
			continue
		}
		all = append(all, file.fact())
		isMeant := !paths.Within(file.Name, os.TempDir())
		if s.IsDeclared() {
			isMeant = s.Declares(file.Name, file.stamp.IsDir())
		}
		if isMeant {
			meant = append(meant, file.fact())
		}
	}
	return fact.NewSet(all...), ProductOf(fact.NewSet(meant...))
}

// ProductOf digests the files that a job made for others.
func ProductOf(files fact.Set) string { return digests.Of([]byte(files.Digest())) }

// inspect holds what lies among the declared outputs to what the job wrote.
func (r *Run) inspect(onDisk found, end Ending, c *Capture) {
	s := r.set
	c.Detours, c.Empty = onDisk.detours, s.emptyPatterns(onDisk.ignored)
	others := make([]view, len(end.Others))
	for i, other := range end.Others {
		others[i] = other.newView()
	}
	hasProduct, hasLeftover := false, false
	for _, e := range onDisk.ignored {
		_, isWritten := c.Made.Find(fact.File, e.path)
		if !s.isProduct(e.path, e.stamp) {
			// A note that the job found there may have kept it from building.
			_, wasThere := r.before[e.path]
			if wasThere && wellknown.IsNote(e.path) {
				hasLeftover = true
			}
			continue
		}
		hasProduct, hasLeftover = hasProduct || isWritten, hasLeftover || !isWritten
		state := s.files.StateWith(e.path, e.stamp)
		at := slices.IndexFunc(others, func(v view) bool { return v.isDeclared(e.path, false) })
		switch {
		case at >= 0:
			c.Shared, c.SharedWith = e.path, others[at].Job
		case isWritten && r.before[e.path].state == state:
			// Whoever's it is, another run would find it as this one did, and leave it so.
		case s.record.MakerOf(e.path, state) == "":
			c.Foreign = append(c.Foreign, e.path)
		}
	}
	wroteVisible := false
	for _, e := range onDisk.visible {
		isNew := identityOf(r.before[e.path].stamp) != identityOf(e.stamp)
		wroteVisible = wroteVisible || isNew
		if isNew || !slices.Contains([]string{".gitkeep", ".gitignore"}, path.Base(e.path)) {
			c.Visible = append(c.Visible, e.path)
		}
	}
	c.Vanished = r.cleared && !hasProduct
	switch {
	case c.Vanished, c.Err != nil, c.Detours != nil, c.Shared != "":
		c.IsUncertain = true
	case end.IsWatched:
		c.Foreign = nil // The facts say what the job made of them.
	case onDisk.hasTracked && !hasProduct:
		c.Foreign = nil // Ignored files that lie among a generator's tracked ones are none of its business.
	default:
		c.IsUncertain = hasLeftover || wroteVisible
		c.IsUncertain = c.IsUncertain || c.Foreign != nil
	}
}

// isProduct is false for folders, notes, and what appears among outputs unasked.
func (s *Set) isProduct(name string, stamp digests.Stamp) bool {
	switch {
	case !stamp.Exists(), stamp.IsDir(), wellknown.IsNote(name), wellknown.IsEditors(name):
		return false
	case strings.Contains(name, "__pycache__/"), path.Base(name) == "Thumbs.db":
		return false
	}
	return s.Declares(name, false)
}

func (s *Set) emptyPatterns(entries []entry) []string {
	return slices.DeleteFunc(slices.Clone(s.Patterns), func(line string) bool {
		list := pattern.Compile([]string{line})
		matches := func(e entry) bool { return !e.stamp.IsDir() && list.Matches(e.path) }
		return strings.HasPrefix(line, "!") || slices.ContainsFunc(entries, matches)
	})
}
