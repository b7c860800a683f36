package outputs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// ErrNotStored says that the store lacks a manifest, or one of its files.
var ErrNotStored = errors.New("its outputs are not in the store")

// changes lead from what is on disk to a manifest.
type changes struct {
	keep   []madeFile
	remove []entry
	write  []blobs.File
	// isListed says that the worktree's list is that of the manifest, and up to date.
	isListed bool
}

func (c changes) isEmpty() bool { return c.isListed && len(c.remove)+len(c.write) == 0 }

// Check says whether Restore has anything to do, or why it could not do it.
// It goes by the ignored entries of a snapshot, and writes nothing. An empty
// digest stands for no files. Only with looksForBlobs does it tell of a missing
// blob, which a restore finds out by itself.
func (s *Set) Check(want blobs.Digest, ignored []string, looksForBlobs bool) (isInPlace bool, err error) {
	last := s.readMade()
	if want == "" && s.MayBeTracked && len(last.Files) == 0 {
		return true, nil // All that it makes is tracked.
	}
	onDisk, err := s.findAmong(ignored)
	if err != nil {
		return false, err
	}
	c, err := s.compare(onDisk, last, want)
	if err == nil && looksForBlobs && len(s.store.Missing(c.write)) > 0 {
		err = ErrNotStored
	}
	return err == nil && c.isEmpty(), err
}

func (s *Set) compare(onDisk found, last made, want blobs.Digest) (c changes, err error) {
	files, err := s.filesOf(want, last)
	if err != nil {
		return c, err
	}
	if len(onDisk.detours) > 0 {
		return c, fmt.Errorf("%s is a symlink, and nothing is restored through one", text.Line(onDisk.detours[0]))
	}
	var listed index
	if len(onDisk.ignored) > 0 {
		listed = indexOf(last.Files)
	}
	wanted := make(map[string]blobs.File, len(files))
	for _, file := range files {
		wanted[string(file.Path)] = file
	}
	c.isListed, c.remove = last.Manifest == want, onDisk.aside
	var foreign []string
	for _, e := range onDisk.ignored {
		candidates := listed[e.path]
		right, isWanted := wanted[e.path]
		if isWanted {
			candidates = append(candidates, madeFile{File: right})
		}
		switch file, isKnown, byStamp := s.identify(e, candidates...); {
		case isKnown && file.Is(right):
			c.keep, c.isListed = append(c.keep, madeFile{file, e.stampText()}), c.isListed && byStamp
			delete(wanted, e.path)
		case e.stamp.IsDir() && slices.Contains(last.Given, blobs.Name(e.path)):
		case isKnown || e.stamp.IsDir():
			c.remove = append(c.remove, e)
		case isWanted || !s.isLitter(e.path):
			foreign = append(foreign, e.path)
		}
	}
	if foreign != nil {
		return c, fmt.Errorf("no run made %s", text.Names(foreign))
	}
	rules := s.newView()
	c.write = make([]blobs.File, 0, len(wanted))
	for _, file := range files {
		if _, isMissing := wanted[string(file.Path)]; !isMissing || file.IsFolder() && holdsAny(onDisk.ignored, string(file.Path), s.isLitter) {
			continue
		}
		if !rules.isDeclared(string(file.Path), file.IsFolder()) {
			return c, fmt.Errorf("%s is not an ignored output here", text.Line(string(file.Path)))
		}
		c.write = append(c.write, file)
	}
	return c, nil
}

// filesOf needs no store for what this worktree made, which may not have fitted in it.
func (s *Set) filesOf(want blobs.Digest, last made) ([]blobs.File, error) {
	switch want {
	case "":
		return nil, nil
	case last.Manifest:
		return last.manifest().Files, nil
	}
	manifest, wasRead := s.manifests[want]
	if !wasRead {
		var err error
		if manifest, err = s.store.Manifest(want); err != nil {
			return nil, ErrNotStored
		}
		s.manifests[want] = manifest
	}
	return manifest.Files, nil
}

func holdsAny(entries []entry, dir string, isOfKind func(path string) bool) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return paths.Within(e.path, dir) && isOfKind(e.path) })
}
