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
	// GateReceipt holds the commit that passed the gate, its base, and each job's result.
	GateReceipt = register(Entry{name: "gate-receipt.json", validation: true})
	// MeasurementReceipt holds the receipt of the standards, with their values.
	MeasurementReceipt = register(Entry{name: "measurement-receipt.json", validation: true})
	// GateLock is held while the gate runs.
	GateLock = register(Entry{name: "gate.lock"})
	// LifecycleLock is held while the worktree is set up or removed.
	LifecycleLock = register(Entry{name: "lifecycle.lock"})
	// Shims holds the scripts through which a job reaches the install that started it.
	Shims = register(Entry{name: "shim", kind: Directory})
	// Identity holds the worktree's id, its port, and the random part of its resources' names.
	Identity = register(Entry{name: "identity.json"})
	// Readiness holds the files that were copied in and the setup steps that ran.
	Readiness = register(Entry{name: "readiness.json"})
	// StagedCopy says where in temp the copy of the index goes.
	StagedCopy = register(Entry{name: "staged-copy.json"})
	// PendingFix holds a fixed file on its way from the copy of the index to the worktree.
	PendingFix = register(Entry{name: "pending-fix", kind: Directory})
	// PinIntent holds the edit of a `--pin` that is under way.
	PinIntent = register(Entry{name: "pin-intent.json"})
	// Install holds what the install commands last read here.
	Install = register(Entry{name: "install.json"})
	// MadeOutputs lists the ignored files that jobs and installs made here. Any other counts as the user's.
	MadeOutputs = register(Entry{name: "made-outputs", kind: Directory})
	// Parent says where the task's own work begins. Without it, the reflogs decide.
	Parent = register(Entry{name: "parent.json"})
	// CheckoutLink is a hard link to the `.git` file, which tells a moved worktree from a deleted one.
	CheckoutLink = register(Entry{name: "checkout-link"})
	// Setback holds the last commit that failed the gate or a landing, and why.
	Setback = register(Entry{name: "setback.json"})

	// StoredResults holds each job's passes and failures, and the last 256 KiB of each pass's log.
	StoredResults = register(Entry{name: "results", kind: Directory, shared: true})
	// JobHistory holds how each job last went, to order the jobs.
	JobHistory = register(Entry{name: "job-history.json", shared: true})
	// Digests holds the digests of files, so that an unchanged one is not read again.
	Digests = register(Entry{name: "digests", kind: Directory, shared: true})
	// Logbook holds a line for each run, in two files of at most 1 MiB.
	Logbook = register(Entry{name: "logbook", kind: Directory, shared: true})
	// SweepCursor says when the sweep last ran, and where it stopped.
	SweepCursor = register(Entry{name: "sweep-cursor.json", shared: true})
	// SweepLock is held during a sweep.
	SweepLock = register(Entry{name: "sweep.lock", shared: true})
	// Ledger holds each resource's `destroy` command, fully expanded. A damaged entry is reported.
	Ledger = register(Entry{name: "ledger", kind: Directory, shared: true})
	// WorktreesLock is held while a worktree is added or removed.
	WorktreesLock = register(Entry{name: "worktrees.lock", shared: true})
	// WorktreeIntents names the worktrees that are being made or removed.
	WorktreeIntents = register(Entry{name: "worktree-intents", kind: Directory, shared: true})
	// PruneLock is held during a prune.
	PruneLock = register(Entry{name: "prune.lock", shared: true})
	// SavedFiles holds the ignored files of removed worktrees, for 30 days. They exist nowhere else.
	SavedFiles = register(Entry{name: "saved", kind: Directory, shared: true})
	// LandingLock is held during a landing.
	LandingLock = register(Entry{name: "landing.lock", shared: true})
	// LandingIntent holds what a landing has begun, for the next one to finish or roll back.
	LandingIntent = register(Entry{name: "landing-intent.json", shared: true})
	// Landings holds the last 500 landings, for `undo`.
	Landings = register(Entry{name: "landings.json", shared: true})
	// ScratchSlots holds a lock for each scratch worktree.
	ScratchSlots = register(Entry{name: "scratch-slots", kind: Directory, shared: true})
	// SetupStarted says that setup is unfinished, where the config does not show that.
	SetupStarted = register(Entry{name: "setup-started.json", shared: true})
	// HostOriginals holds the empty files, lists and objects that setup filled, for `uninstall`.
	HostOriginals = register(Entry{name: "host-originals.json", shared: true})
	// StoredOutputs holds the files that jobs made, named by their SHA-256.
	StoredOutputs = register(Entry{name: "outputs", kind: Directory, shared: true})
	// ShareKey holds the path of the SSH key that `share init` was given.
	ShareKey = register(Entry{name: "share-key.json", shared: true})
	// ShareMirror is a bare repository with the remote's `refs/discern/share/*`.
	ShareMirror = register(Entry{name: "share-mirror", kind: Directory, shared: true})
	// ShareGaps lists the outputs that a shared store lacked, for the next push to mend.
	ShareGaps = register(Entry{name: "share-gaps.json", shared: true})
	// ShareLock is held while the mirror changes.
	ShareLock = register(Entry{name: "share.lock", shared: true})
	// JobClaims says which worktree is running a job that another may want.
	JobClaims = register(Entry{name: "job-claims", kind: Directory, shared: true})
	// TestSlots holds the locks behind `gate.concurrent_test_runs`.
	TestSlots = register(Entry{name: "test-slots", kind: Directory, shared: true})
)

// An earlier release may have left these caches. Nothing reads them, and uninstall removes them.
var (
	// MadeFiles is an earlier release's, and is not read.
	MadeFiles = register(Entry{name: "made-files.json"})
	// FreshInstalls is an earlier release's, and is not read.
	FreshInstalls = register(Entry{name: "fresh-installs.json", shared: true})
	// FailedKeys is an earlier release's, and is not read.
	FailedKeys = register(Entry{name: "failures", kind: Directory, shared: true})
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
