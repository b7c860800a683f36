package outputs

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// made is what a job's last run or restore left in a worktree.
type made struct {
	// Manifest is set if Files are exactly its files.
	Manifest blobs.Digest `json:"manifest,omitempty"`
	// Files may have a path twice while a restore is under way.
	Files []madeFile `json:"files"`
	// Given has the outermost folders that were there before any run, as when a
	// setup step makes one. The job may count on them, so they are never removed.
	Given []blobs.Name `json:"given,omitempty"`
}

// given adds to m's the empty folders on disk that are new to it.
func (s *Set) given(m made, onDisk found) []blobs.Name {
	given := slices.Clone(m.Given)
	for _, e := range onDisk.ignored {
		if !e.stamp.IsDir() || slices.Contains(given, blobs.Name(e.path)) || s.newView().isDeclared(path.Dir(e.path), true) {
			continue
		}
		if !slices.ContainsFunc(m.Files, func(file madeFile) bool { return paths.Within(string(file.Path), e.path) }) {
			given = append(given, blobs.Name(e.path))
		}
	}
	return given
}

func (m made) manifest() blobs.Manifest {
	files := make([]blobs.File, len(m.Files))
	for i, file := range m.Files {
		files[i] = file.File
	}
	return blobs.Manifest{Files: files}
}

type madeFile struct {
	blobs.File
	// Stamp spares the reading of a file that has not been touched.
	Stamp string `json:"stamp,omitempty"`
}

func (e entry) stampText() string { return digests.Of(e.stamp.AppendTo(nil))[:16] }

func (s *Set) records() (shards record.Shards, name string) {
	return record.Shards{Dir: s.admin.Path(adminstate.MadeOutputs), PerShard: 256, Lifetime: 365 * 24 * time.Hour}, digests.Of([]byte(s.Job))
}

// Load reads the worktree's list ahead of its use.
func (s *Set) Load() { s.readMade() }

func (s *Set) readMade() made {
	shards, name := s.records()
	if stamp := digests.Lstat(shards.Path(name)); stamp != s.listedAt {
		s.listed, _ = record.Read[made](shards.Path(name))
		s.listedAt = stamp
	}
	return s.listed
}

// writeMade drops its error: without the list, files only count as the user's.
func (s *Set) writeMade(m made) {
	s.listed, s.listedAt = made{}, digests.Stamp{}
	shards, name := s.records()
	if len(m.Files) == 0 {
		_ = record.Remove(shards.Path(name))
		return
	}
	_ = record.WriteUnsynced(shards.Path(name), m)
	shards.Trim(name)
}

// An index has the files that may be at each path.
type index map[string][]madeFile

func indexOf(files []madeFile) index {
	byPath := make(index, len(files))
	for i, file := range files {
		byPath[string(file.Path)] = append(byPath[string(file.Path)], files[i])
	}
	return byPath
}

// identify returns the one of the candidates that e is, and whether its stamp told so.
func (s *Set) identify(e entry, candidates ...madeFile) (file blobs.File, isKnown, byStamp bool) {
	stamp := e.stampText()
	for _, each := range candidates {
		if each.Stamp == stamp {
			return each.File, true, true
		}
	}
	for _, each := range candidates {
		if e.stamp.IsFile() && e.stamp.Size != each.Size {
			continue
		}
		if _, wasRead := s.read[e]; !wasRead {
			s.read[e], _ = s.describe(e, io.Discard)
		}
		if s.read[e].Is(each.File) {
			return each.File, true, false
		}
	}
	return blobs.File{}, false, false
}

// describe reads an entry, and passes its content on. It may be called from any goroutine.
func (s *Set) describe(e entry, content io.Writer) (blobs.File, error) {
	file := blobs.File{Path: blobs.Name(e.path)}
	switch {
	case e.stamp.IsDir():
		return file, nil
	case e.stamp.IsLink():
		target, err := os.Readlink(s.absolute(e.path))
		if err != nil {
			return blobs.File{}, err
		}
		file.Link = blobs.Name(target)
		_, _ = io.WriteString(content, target)
		return file, nil
	case !e.stamp.IsFile():
		return blobs.File{}, fmt.Errorf("%s is not a file or a symlink", e.path)
	}
	from, err := blobs.OpenFile(s.absolute(e.path))
	if err != nil {
		return blobs.File{}, err
	}
	defer from.Close()
	if err = file.Describe(from, content); err != nil {
		return blobs.File{}, err
	}
	file.Executable = e.stamp.IsExecutable()
	return file, nil
}

// leavesWorktree reports whether a relative symlink means something else in another worktree.
func leavesWorktree(file blobs.File) bool {
	target := string(file.Link)
	return target != "" && !path.IsAbs(target) && !filepath.IsLocal(path.Join(path.Dir(string(file.Path)), target))
}

// A search looks for some text in what is written to it.
type search struct {
	text    []byte
	isFound bool
	// tail is the end of what came before, where the text may begin.
	tail []byte
}

func (s *search) Write(data []byte) (int, error) {
	if !s.isFound {
		keep := len(s.text) - 1
		s.tail = append(s.tail, data[:min(len(data), keep)]...)
		s.isFound = bytes.Contains(s.tail, s.text) || bytes.Contains(data, s.text)
		if len(data) >= keep {
			s.tail = append(s.tail[:0], data[len(data)-keep:]...)
		}
	}
	return len(data), nil
}

// Listed has the files that a job's last run or restore left in a worktree.
type Listed struct {
	set   *Set
	files index
}

// ListedFor reads a job's list.
func ListedFor(root string, admin adminstate.Dirs, job string) Listed {
	set := New(Declaration{Root: root, Job: job}, blobs.Store{}, admin)
	return Listed{set, indexOf(set.readMade().Files)}
}

// Has reports whether a path is listed, and whether its file is still as listed.
func (l Listed) Has(path string, stamp digests.Stamp) (isListed, isIntact bool) {
	_, isIntact, _ = l.set.identify(entry{path, stamp}, l.files[path]...)
	return len(l.files[path]) > 0, isIntact
}
