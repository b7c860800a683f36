package outputs

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A writtenFile is a path that a job wrote, as the job left it.
type writtenFile struct {
	Write
	stamp digests.Stamp
	state string
	// isMade is false for what is gone, for a log, and for a folder that holds something.
	isMade bool
	maker  string
	// stored is its entry in a manifest, if it was read for one. isBound says that it holds the worktree's path or names.
	stored  blobs.File
	isBound bool
	secret  string
}

func (f *writtenFile) fact() fact.Fact {
	return fact.Fact{Kind: fact.File, Name: f.Name, State: f.state}
}

// describe reads each file once, for its state and for a manifest.
func (r *Run) describe(writes []Write, end Ending, c *Capture) (written []*writtenFile) {
	s := r.set
	var newest int64
	for _, w := range writes {
		if w.IsCache {
			continue
		}
		file := &writtenFile{Write: w, stamp: s.files.Stamp(w.Name)}
		written, newest = append(written, file), max(newest, file.stamp.Ctime)
	}
	if newest > 0 {
		digests.Settle(newest)
	}
	slices.SortFunc(written, func(a, b *writtenFile) int { return strings.Compare(a.Name, b.Name) })
	errs, handles := make([]error, len(written)), sync.OnceValue(s.Handles)
	parallel.Batches(len(written), func(i int) {
		file := written[i]
		file.isMade = s.isMade(file)
		if end.Stores && s.mayStore(file) {
			errs[i] = s.read(file, handles(), end.Secrets)
		}
		file.state = s.files.StateWith(file.Name, file.stamp)
	})
	for i, file := range written {
		c.Err, c.Secret = cmp.Or(c.Err, errs[i]), cmp.Or(c.Secret, file.secret)
	}
	return written
}

func (s *Set) isMade(file *writtenFile) bool {
	switch {
	case file.IsLog:
		return s.Declares(file.Name, false)
	case file.stamp.IsDir():
		entries, err := os.ReadDir(s.absolute(file.Name))
		return err == nil && len(entries) == 0
	}
	return file.stamp.IsFile() || file.stamp.IsLink()
}

// mostUndeclared bounds the files that are stored though nobody asked for that.
func (s *Set) mostUndeclared() int64 { return s.store.Limit() / 10 }

func (s *Set) mayStore(file *writtenFile) bool {
	if !file.isMade || !filepath.IsLocal(file.Name) {
		return false
	}
	return s.Declares(file.Name, file.stamp.IsDir()) || file.stamp.Size <= s.mostUndeclared()
}

func (s *Set) read(file *writtenFile, handles []string, secrets map[string]string) error {
	stored := blobs.File{Path: blobs.Name(file.Name)}
	names := slices.Collect(maps.Keys(secrets))
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = secrets[name]
	}
	own, secret := newSearch(append(slices.Clip(handles), s.files.Root)), newSearch(values)
	search := io.MultiWriter(own, secret)
	switch {
	case file.stamp.IsDir():
	case file.stamp.IsLink():
		target, err := os.Readlink(s.absolute(file.Name))
		if err != nil {
			return err
		}
		stored.Link = blobs.Name(target)
		_, _ = io.WriteString(search, target)
	default:
		from, err := blobs.OpenFile(s.absolute(file.Name))
		if err != nil {
			return err
		}
		defer from.Close()
		if err := stored.Describe(from, search); err != nil {
			return err
		}
		stored.Executable, stored.Mode = file.stamp.IsExecutable(), file.stamp.Perm()
	}
	file.stored, file.isBound = stored, own.found >= 0 || leavesWorktree(stored)
	if secret.found >= 0 {
		file.secret = names[secret.found]
	}
	if stored.Digest != "" && !file.isBound {
		s.files.Remember(file.Name, file.stamp, sumOf(stored))
	}
	return nil
}

// keep stores the declared outputs, and what else the job made if that is small and right in any worktree.
func (s *Set) keep(ctx context.Context, written []*writtenFile, c *Capture) {
	var declared, others []blobs.File
	var otherBytes int64
	isBound, hasAllOthers := false, true
	for _, file := range written {
		isStorable := file.maker != "" && file.stored.Path != ""
		switch {
		case !file.isMade, !filepath.IsLocal(file.Name):
		case s.Declares(file.Name, file.stamp.IsDir()) && !isStorable:
			return
		case s.Declares(file.Name, file.stamp.IsDir()):
			declared, isBound = append(declared, file.stored), isBound || file.isBound
		case !isStorable, file.isBound:
			hasAllOthers = false
		default:
			others, otherBytes = append(others, file.stored), otherBytes+file.stamp.Size
		}
	}
	if !hasAllOthers || otherBytes > s.mostUndeclared() {
		others = nil
	}
	manifest := s.manifestOf(append(declared, others...))
	if len(manifest.Files) == 0 {
		return
	}
	encoded, err := manifest.Encode()
	if err == nil {
		c.Manifest = blobs.DigestOf(encoded)
		err = s.store.Add(ctx, encoded, func(file blobs.File) (io.ReadCloser, error) {
			return blobs.OpenFile(s.absolute(string(file.Path)))
		})
	}
	if isBound {
		c.BoundTo = s.Place()
	}
	if s.IsDeclared() {
		c.Err = err
	}
}

// manifestOf notes which folders are private, so that what lies in them stays so.
func (s *Set) manifestOf(files []blobs.File) blobs.Manifest {
	slices.SortFunc(files, func(a, b blobs.File) int { return cmp.Compare(a.Path, b.Path) })
	m := blobs.Manifest{Files: files, Folders: map[blobs.Name]fs.FileMode{}}
	modes := map[string]fs.FileMode{}
	for i, file := range files {
		for dir := path.Dir(string(file.Path)); dir != "."; dir = path.Dir(dir) {
			if _, isKnown := modes[dir]; !isKnown {
				modes[dir] = s.files.Stamp(dir).Perm()
			}
			if modes[dir]&0o011 == 0 {
				m.Folders[blobs.Name(dir)], files[i].IsHidden = modes[dir], true
			}
		}
	}
	return m
}

// FactsOf gives the states of a manifest's files, if none holds a worktree's path.
func FactsOf(manifest blobs.Manifest) fact.Set {
	var facts []fact.Fact
	for _, file := range manifest.Files {
		state := fact.IsFolder
		if file.Link != "" {
			state = disk.LinkState(string(file.Link))
		} else if file.Digest != "" {
			state = digests.Spell(sumOf(file), file.Executable)
		}
		facts = append(facts, fact.Fact{Kind: fact.File, Name: string(file.Path), State: state})
	}
	return fact.NewSet(facts...)
}

func sumOf(file blobs.File) (sum digests.Sum) {
	decoded, _ := hex.DecodeString(string(file.Digest))
	copy(sum[:], decoded)
	return sum
}

// leavesWorktree reports whether a relative symlink means something else in another worktree.
func leavesWorktree(file blobs.File) bool {
	target := string(file.Link)
	if target == "" || path.IsAbs(target) {
		return false
	}
	return !filepath.IsLocal(path.Join(path.Dir(string(file.Path)), target))
}
