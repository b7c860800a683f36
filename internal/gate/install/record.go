package install

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Record says what one worktree's installs were made for.
type Record struct {
	// For is Wanted.Ensure when the install was last made, or found to be newer than its lockfiles.
	For string `json:"for,omitempty"`
	// Installed is the digest that it then had.
	Installed string `json:"installed,omitempty"`
	// StepsRanOn is Wanted.Steps when the setup steps ran.
	StepsRanOn string `json:"steps_ran_on,omitempty"`
}

// Unfinished is a Record's For while repository.ensure runs.
const Unfinished = "unfinished"

// Read returns the zero Record if there is none to use.
func Read(admin adminstate.Dirs) Record {
	stored, _ := record.Read[Record](admin.Path(adminstate.Install))
	return stored
}

// Write drops its error. Without the record, an install is only made once more.
func (r Record) Write(admin adminstate.Dirs) {
	if r != Read(admin) {
		_ = record.WriteUnsynced(admin.Path(adminstate.Install), r)
	}
}

// IsStale reports whether the lockfiles differ from those that the install was
// made for. Where no command of the project made it, its age has to tell.
func (r Record) IsStale(w Wanted, tools *toolchain.Toolchain, hasEnsure bool) bool {
	if r.For == w.Ensure || w.Ensure == "" {
		return false
	}
	installed, made := tools.Installed()
	switch {
	case hasEnsure && r.For != "":
		return true
	case installed == "":
		return hasEnsure
	case r.For != "" && installed != r.Installed:
		return false
	case r.For == "" && !hasEnsure:
		made += int64(time.Minute) // An installer may write its lockfile last.
	}
	return slices.ContainsFunc(w.Lockfiles, func(name string) bool {
		return digests.Lstat(filepath.Join(tools.Root, name)).Ctime > made
	})
}

// Renewed returns the record of an install that is up to date.
func (r Record) Renewed(w Wanted, tools *toolchain.Toolchain) Record {
	r.For = w.Ensure
	r.Installed, _ = tools.Installed()
	return r
}

// freshInstalls has what the lifecycle commands have made of empty worktrees,
// the latest last. Each is a digest of what was wanted, and what came of it.
type freshInstalls struct {
	Installs []string `json:"installs"`
}

// pair takes "" for no install, and then says only that the commands succeeded.
func pair(w Wanted, installed string) string {
	if installed == "" {
		return w.Setup
	}
	return digests.Of([]byte(w.Whole + installed))
}

// IsFresh reports whether a fresh checkout that wants w is known to get this very install.
func IsFresh(admin adminstate.Dirs, w Wanted, installed string) bool {
	known, _ := record.Read[freshInstalls](admin.Path(adminstate.FreshInstalls))
	return slices.Contains(known.Installs, pair(w, installed))
}

// NoteFresh remembers what an empty worktree got. If the note is lost, a
// scratch checkout finds it out again.
func NoteFresh(admin adminstate.Dirs, w Wanted, installed string) {
	const mostKept = 64
	path, made := admin.Path(adminstate.FreshInstalls), pair(w, installed)
	if known, _ := record.Read[freshInstalls](path); !slices.Contains(known.Installs, made) {
		_ = record.WriteUnsynced(path, freshInstalls{append(known.Installs[max(len(known.Installs)-mostKept, 0):], made)})
	}
}
