// Package outputs knows which job made each ignored file of a worktree. It captures
// those files as a job ends, and puts them back for a replay.
//
// A file that is not as a job left it is the user's, and is never replaced or removed.
package outputs

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An Ignorer reports whether Git ignores a path, which need not exist.
type Ignorer interface {
	Ignores(path string, isDir bool) bool
}

// A Declaration says what is known of a job's files before it runs.
type Declaration struct {
	Job string
	// Patterns are its `outputs`. It may have none.
	Patterns []string
	// Notes are patterns of the files in which a tool remembers what it has
	// built. They go with the outputs of a job that is not watched.
	Notes []string
	// MayBeTracked says that the patterns are also for files that are committed.
	MayBeTracked bool
	// Handles are the worktree's own port and names. An output that holds one is right only here.
	Handles func() []string
	// NewIgnorer is called for each look at the disk, since a job may write a .gitignore.
	NewIgnorer func() Ignorer
	// IsApart reports whether a folder is another package's.
	IsApart func(dir string) bool
}

// A Set is one job's files in one worktree. Other jobs may only ask about its patterns while it is in use.
type Set struct {
	Declaration
	record *Record
	files  *disk.Files
	store  blobs.Store

	patterns, notes pattern.List
	// gateways select the folders that a pattern names on its way down.
	gateways pattern.List
	roots    []string
	// asideName is what a file or folder is called until it is whole. A scan passes over it.
	asideName    string
	lastManifest atomic.Pointer[knownManifest]
}

// New reads nothing yet.
func New(declared Declaration, record *Record, store blobs.Store) *Set {
	s := &Set{Declaration: declared, record: record, files: record.files, store: store}
	s.patterns, s.notes = pattern.Compile(s.Patterns), pattern.Compile(s.Notes)
	s.gateways = gatewaysOf(slices.Concat(s.Patterns, s.Notes))
	s.asideName = adminstate.ProbePrefix + "restore-" + digests.Of([]byte(s.Job))[:8]
	s.roots = slices.Concat(s.patterns.Roots(), s.notes.Roots())
	return s
}

func gatewaysOf(lines []string) pattern.List {
	var gateways []string
	for _, line := range lines {
		if strings.HasPrefix(line, "!") {
			continue
		}
		for _, each := range pattern.Expand(line) {
			parts := strings.Split(strings.Trim(each, "/"), "/")
			for i := 1; i < len(parts); i++ {
				if parts[i-1] != "**" {
					gateways = append(gateways, "/"+strings.Join(parts[:i], "/")+"/")
				}
			}
		}
	}
	return pattern.Compile(gateways)
}

// IsDeclared reports whether the job has any `outputs`.
func (s *Set) IsDeclared() bool { return len(s.Patterns) > 0 }

// Declares reports whether the job's patterns select a path.
func (s *Set) Declares(name string, isDir bool) bool {
	selected, _ := s.patterns.Last(name, isDir)
	return selected
}

// Excludes reports whether a "!" takes a path out of the outputs. That is its owner's word that it is a cache.
func (s *Set) Excludes(name string, isDir bool) bool {
	selected, decided := s.patterns.Last(name, isDir)
	return decided && !selected
}

// MayMeet reports whether two sets could hold the same file.
func (s *Set) MayMeet(other *Set) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool {
		return slices.ContainsFunc(other.roots, func(second string) bool {
			return paths.Within(root, second) || paths.Within(second, root)
		})
	})
}

// Place is equal for two worktrees only if an output that is bound to one is right in the other.
func (s *Set) Place() string {
	return digests.Of([]byte(strings.Join(append(s.Handles(), s.files.Root), "\x00")))
}

func (s *Set) absolute(name string) string { return s.files.Path(name) }
