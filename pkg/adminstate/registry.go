// Package adminstate says where git discern keeps its state inside Git's admin
// directories, and proves that a process may write there.
//
// A sandbox can let a test suite run and still deny the write of its receipt,
// while permission bits and access(2) say yes. So Prove rehearses the real
// operations before any slow work, and validation state can only be written
// through the Authority that it returns.
package adminstate

import "path/filepath"

// Scope says which admin directory holds an entry.
type Scope int

const (
	// Worktree entries lie in one worktree's admin directory and die with it.
	Worktree Scope = iota
	// Common entries are shared by every worktree of the repository.
	Common
)

// Kind says whether a path is a file or a directory.
type Kind int

// The kinds of path.
const (
	File Kind = iota
	Directory
	// RefDirectory is a Target in which `git fsck` takes every file for a ref,
	// unless it is named like one of Git's lock files.
	RefDirectory
)

// An Entry is one piece of runtime state. Only this package makes them.
type Entry struct {
	name       string
	kind       Kind
	scope      Scope
	validation bool
}

// The registry. Declaring an entry here is all it takes: a validation entry
// is probed by Prove from then on.
var (
	GateReceipt        = register(Entry{name: "gate-receipt.json", validation: true})
	MeasurementReceipt = register(Entry{name: "measurement-receipt.json", validation: true})
	GateLock           = register(Entry{name: "gate.lock"})
	LifecycleLock      = register(Entry{name: "lifecycle.lock"})
	Shims              = register(Entry{name: "shim", kind: Directory})
	Identity           = register(Entry{name: "identity.json"})
	Readiness          = register(Entry{name: "readiness.json"})
	PinIntent          = register(Entry{name: "pin-intent.json"})

	StoredResults = register(Entry{name: "results", kind: Directory, scope: Common})
	JobHistory    = register(Entry{name: "job-history.json", scope: Common})
	Logbook       = register(Entry{name: "logbook", kind: Directory, scope: Common})
	SweepCursor   = register(Entry{name: "sweep-cursor.json", scope: Common})
	SweepLock     = register(Entry{name: "sweep.lock", scope: Common})
	Ledger        = register(Entry{name: "ledger", kind: Directory, scope: Common})
	WorktreesLock = register(Entry{name: "worktrees.lock", scope: Common})
	WorktreeWork  = register(Entry{name: "worktree-intents", kind: Directory, scope: Common})
	LandingLock   = register(Entry{name: "landing.lock", scope: Common})
	LandingIntent = register(Entry{name: "landing-intent.json", scope: Common})
	ScratchSlots  = register(Entry{name: "scratch-slots", kind: Directory, scope: Common})
	SetupStarted  = register(Entry{name: "setup-started.json", scope: Common})
	HostOriginals = register(Entry{name: "host-originals.json", scope: Common})
	TestSlots     = register(Entry{name: "test-slots", kind: Directory, scope: Common})
)

var registry []Entry

func register(entry Entry) Entry {
	registry = append(registry, entry)
	return entry
}

// Entries lists the registry.
func Entries() []Entry { return append([]Entry(nil), registry...) }

// Name is the entry's path inside the state folder.
func (e Entry) Name() string { return e.name }

// Kind says whether the entry is a file or a directory.
func (e Entry) Kind() Kind { return e.kind }

// Scope says which admin directory holds the entry.
func (e Entry) Scope() Scope { return e.scope }

// IsValidation reports whether the entry vouches for a commit, so that
// writing it takes an Authority.
func (e Entry) IsValidation() bool { return e.validation }

// Dirs are a worktree's admin directories, as `git rev-parse` prints them for
// --absolute-git-dir and --git-common-dir. In a main checkout they are equal.
type Dirs struct {
	Worktree string
	Common   string
}

// Folder returns the directory that holds every entry of a scope.
func (d Dirs) Folder(scope Scope) string {
	if scope == Common {
		return filepath.Join(d.Common, "discern")
	}
	return filepath.Join(d.Worktree, "discern")
}

// Path returns where an entry lies.
func (d Dirs) Path(entry Entry) string {
	return filepath.Join(d.Folder(entry.scope), entry.name)
}

// Target returns an entry as something to probe.
func (d Dirs) Target(entry Entry) Target {
	return Target{Path: d.Path(entry), Kind: entry.kind}
}
