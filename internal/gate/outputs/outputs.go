// Package outputs captures the ignored files that a job makes, and puts them back.
//
// Each worktree keeps a list of what a job's last run or restore left there.
// A file that is not as listed is the user's, and is never replaced or removed.
package outputs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Unknown stands in for the manifest of a run whose outputs could not be told from other files.
const Unknown blobs.Digest = "unknown"

// An Ignorer reports whether Git ignores a path, which need not exist.
type Ignorer interface {
	Ignores(path string, isDir bool) bool
}

// A Declaration says which files of a worktree are one job's outputs.
type Declaration struct {
	Root, Job string
	Patterns  []string
	// Notes are patterns of the files in which a tool remembers what it has
	// built. They go with the outputs if the job writes them.
	Notes []string
	// MayBeTracked says that the patterns are also for files that are committed.
	MayBeTracked bool
	// NewIgnorer is called for each look at the disk, since a job may write a .gitignore.
	NewIgnorer func() Ignorer
	// IsApart reports whether a folder is another package's.
	IsApart func(dir string) bool
}

// A Set is one job's outputs in one worktree. Other jobs may only call Holds and MayMeet while it is in use.
type Set struct {
	Declaration
	store blobs.Store
	admin adminstate.Dirs

	patterns, notes pattern.List
	// gateways select the folders that a pattern names on its way down.
	gateways pattern.List
	roots    []string
	// asideName is what a file or folder is called until it is whole. A scan passes over it.
	asideName string
	// read spares a second look the hashing.
	read map[entry]blobs.File
	// tails has the ends of files that no run made.
	tails map[entry]tail
	// manifests spares a restore the decoding of what its check has read.
	manifests map[blobs.Digest]blobs.Manifest
	// listed is the worktree's list, as it was read when its file had the stamp listedAt.
	listed   made
	listedAt digests.Stamp
}

// New reads nothing yet.
func New(declared Declaration, store blobs.Store, admin adminstate.Dirs) *Set {
	s := &Set{Declaration: declared, store: store, admin: admin}
	s.read, s.tails, s.manifests = map[entry]blobs.File{}, map[entry]tail{}, map[blobs.Digest]blobs.Manifest{}
	s.patterns, s.notes, s.gateways = pattern.Compile(s.Patterns), pattern.Compile(s.Notes), gatewaysOf(s.Patterns)
	s.asideName = adminstate.ProbePrefix + "restore-" + digests.Of([]byte(s.Job))[:8]
	s.roots = slices.Concat(s.patterns.Roots(), s.notes.Roots())
	return s
}

func gatewaysOf(lines []string) pattern.List {
	var gateways []string
	for _, line := range lines {
		for _, each := range pattern.Expand(line) {
			parts := strings.Split(strings.Trim(each, "/"), "/")
			for i := 1; i < len(parts) && !strings.HasPrefix(each, "!"); i++ {
				if parts[i-1] != "**" {
					gateways = append(gateways, "/"+strings.Join(parts[:i], "/")+"/")
				}
			}
		}
	}
	return pattern.Compile(gateways)
}

// Holds reports whether a file at path would be one of the outputs.
func (s *Set) Holds(path string) bool {
	return s.patterns.Matches(path) && s.newView().isDeclared(path, false)
}

// MayMeet reports whether two sets could hold the same file.
func (s *Set) MayMeet(other *Set) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool {
		return slices.ContainsFunc(other.roots, func(second string) bool { return paths.Within(root, second) || paths.Within(second, root) })
	})
}

func (s *Set) absolute(path string) string { return filepath.Join(s.Root, path) }
