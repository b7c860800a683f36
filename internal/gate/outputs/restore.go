package outputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Restored is what a restore did.
type Restored struct {
	// Files counts the files and symlinks that it wrote.
	Files int
	// Newest is the latest ctime among them. Until digests.Settle has waited for it, an edit could go unseen.
	Newest int64
}

// Restore makes the outputs exactly those of a manifest. After an error they
// may be a mixture, which is listed as such.
func (s *Set) Restore(ctx context.Context, want blobs.Digest) (done Restored, err error) {
	onDisk, err := s.find()
	if err != nil {
		return done, err
	}
	last := s.readMade()
	c, err := s.compare(onDisk, last, want)
	if err != nil || c.isEmpty() {
		return done, err
	}
	given := s.given(last, onDisk)
	// The files are listed before they are written, so that a kill leaves none that would pass for the user's.
	if last.Manifest != want && len(c.write) > 0 {
		mixture := made{Files: slices.Clone(last.Files), Given: given}
		for _, file := range c.write {
			mixture.Files = append(mixture.Files, madeFile{File: file})
		}
		s.writeMade(mixture)
	}
	dirs := folders{root: s.Root}
	defer dirs.close()
	if err := s.remove(&dirs, c.remove, c.write, given); err != nil {
		return done, err
	}
	w := writer{view: s.newView(), dirs: &dirs}
	if err := w.writeAll(ctx, c.write); err != nil {
		return done, err
	}
	now := made{Manifest: want, Files: append(c.keep, w.written...), Given: given}
	slices.SortFunc(now.Files, func(a, b madeFile) int { return strings.Compare(string(a.Path), string(b.Path)) })
	s.writeMade(now)
	return w.done, nil
}

// remove deletes entries that are still as they were seen, and the folders of
// outputs that this empties, unless a file is coming to one.
func (s *Set) remove(dirs *folders, entries []entry, coming []blobs.File, given []blobs.Name) error {
	if len(entries) == 0 {
		return nil
	}
	emptied, rules := map[string]bool{}, s.newView()
	for _, e := range entries {
		dir := e.path
		if !e.stamp.IsDir() {
			dir = path.Dir(dir)
			if err := s.unlink(dirs, e); err != nil {
				return err
			}
		}
		for ; dir != "." && rules.isDeclared(dir, true) && !slices.Contains(given, blobs.Name(dir)); dir = path.Dir(dir) {
			emptied[dir] = true
		}
	}
	for _, file := range coming {
		for dir := path.Dir(string(file.Path)); dir != "."; dir = path.Dir(dir) {
			delete(emptied, dir)
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(emptied))) {
		if parent, err := dirs.open(path.Dir(dir), false); err == nil {
			_ = unix.Unlinkat(descriptor(parent), path.Base(dir), unix.AT_REMOVEDIR) // It stays if anything is in it.
		}
	}
	return nil
}

func (s *Set) unlink(dirs *folders, e entry) error {
	parent, err := dirs.open(path.Dir(e.path), false)
	if err != nil {
		return err
	}
	// Removing one name of a file changes the ctime of its others.
	if now := digests.Lstat(s.absolute(e.path)); now.Exists() && wasWritten(e.stamp, now) {
		return fmt.Errorf("%s was written meanwhile", e.path)
	}
	if err := unix.Unlinkat(descriptor(parent), path.Base(e.path), 0); err != nil && !errors.Is(err, unix.ENOENT) {
		return &fs.PathError{Op: "remove", Path: e.path, Err: err}
	}
	return nil
}
