// Package adminstate says where git discern keeps its state inside Git's admin
// directories, and proves that a process may write there.
//
// A sandbox can let a test suite run and still deny the write of its receipt,
// while permission bits and access(2) say yes. So Prove tries the real
// operations before any slow work, and validation state can only be written
// through the Authority that it returns.
package adminstate

import "path/filepath"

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
	name string
	kind Kind
	// shared entries lie in the common directory. The others lie in one
	// worktree's admin directory, and die with it.
	shared     bool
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
	StagedCopy         = register(Entry{name: "staged-copy.json"})
	PendingFix         = register(Entry{name: "pending-fix", kind: Directory})
	PinIntent          = register(Entry{name: "pin-intent.json"})
	Install            = register(Entry{name: "install.json"})
	MadeOutputs        = register(Entry{name: "made-outputs", kind: Directory})
	MadeFiles          = register(Entry{name: "made-files.json"})
	Parent             = register(Entry{name: "parent.json"})
	CheckoutLink       = register(Entry{name: "checkout-link"})
	Setback            = register(Entry{name: "setback.json"})

	StoredResults   = register(Entry{name: "results", kind: Directory, shared: true})
	JobHistory      = register(Entry{name: "job-history.json", shared: true})
	Digests         = register(Entry{name: "digests", kind: Directory, shared: true})
	FreshInstalls   = register(Entry{name: "fresh-installs.json", shared: true})
	Logbook         = register(Entry{name: "logbook", kind: Directory, shared: true})
	SweepCursor     = register(Entry{name: "sweep-cursor.json", shared: true})
	SweepLock       = register(Entry{name: "sweep.lock", shared: true})
	Ledger          = register(Entry{name: "ledger", kind: Directory, shared: true})
	WorktreesLock   = register(Entry{name: "worktrees.lock", shared: true})
	WorktreeIntents = register(Entry{name: "worktree-intents", kind: Directory, shared: true})
	PruneLock       = register(Entry{name: "prune.lock", shared: true})
	SavedFiles      = register(Entry{name: "saved", kind: Directory, shared: true})
	LandingLock     = register(Entry{name: "landing.lock", shared: true})
	LandingIntent   = register(Entry{name: "landing-intent.json", shared: true})
	Landings        = register(Entry{name: "landings.json", shared: true})
	ScratchSlots    = register(Entry{name: "scratch-slots", kind: Directory, shared: true})
	SetupStarted    = register(Entry{name: "setup-started.json", shared: true})
	HostOriginals   = register(Entry{name: "host-originals.json", shared: true})
	StoredOutputs   = register(Entry{name: "outputs", kind: Directory, shared: true})
	FailedKeys      = register(Entry{name: "failures", kind: Directory, shared: true})
	ShareKey        = register(Entry{name: "share-key.json", shared: true})
	ShareMirror     = register(Entry{name: "share-mirror", kind: Directory, shared: true})
	ShareGaps       = register(Entry{name: "share-gaps.json", shared: true})
	ShareLock       = register(Entry{name: "share.lock", shared: true})
	JobClaims       = register(Entry{name: "job-claims", kind: Directory, shared: true})
	TestSlots       = register(Entry{name: "test-slots", kind: Directory, shared: true})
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

// Dirs are a worktree's admin directories, as `git rev-parse` prints them for
// --absolute-git-dir and --git-common-dir. In a main checkout they are equal.
type Dirs struct {
	Worktree string
	Common   string
}

const folderName = "discern"

// Folder returns the directory that holds the worktree's own state. A main
// checkout's also holds what all worktrees share.
func (d Dirs) Folder() string { return filepath.Join(d.Worktree, folderName) }

// Path returns where an entry lies.
func (d Dirs) Path(entry Entry) string {
	if entry.shared {
		return filepath.Join(d.Common, folderName, entry.name)
	}
	return filepath.Join(d.Folder(), entry.name)
}

// Target returns an entry as something to probe.
func (d Dirs) Target(entry Entry) Target {
	return Target{Path: d.Path(entry), Kind: entry.kind}
}
