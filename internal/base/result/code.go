package result

// A Code names a kind of failure. Scripts rely on these values.
type Code string

// Failures of any command.
const (
	Usage         Code = "usage"          // The command line makes no sense.
	Internal      Code = "internal_error" // A bug in git discern.
	Interrupted   Code = "interrupted"    // A signal ended the command.
	IOError       Code = "io_error"       // A file could not be read or written.
	GitFailed     Code = "git_failed"     // Git failed. The message quotes it.
	NoRepository  Code = "no_repository"  // There is no repository here, or no working tree.
	InvalidConfig Code = "invalid_config" // discern.toml has errors.
	WriteAccess   Code = "write_access"   // A write was denied before any work began.
	ToolMissing   Code = "tool_missing"   // Git, a tool or a named program is not installed.
	Busy          Code = "busy"           // Another command or an unfinished landing is in the way.
	DamagedState  Code = "damaged_state"  // The record of a resource or a landing cannot be read.
	ForeignHook   Code = "foreign_hook"   // The Git hooks belong to another program.
	HookFailed    Code = "hook_failed"    // A command of [hooks] failed.
	ProblemsFound Code = "problems_found" // `doctor` found something to fix.
)

// Failures of the gate.
const (
	NoJobs          Code = "no_jobs"               // There is nothing to run, which is never green.
	UnknownJob      Code = "unknown_job"           // No job or standard has that name.
	UnknownRevision Code = "unknown_revision"      // That name is no commit.
	InProgress      Code = "operation_in_progress" // A merge, a rebase or the like is under way.
	NestedRun       Code = "nested_run"            // A job started a command that would wait for that job.
	GateFailed      Code = "gate_failed"           // A job failed or timed out, or a fixer changed the commit.
	NoReceipt       Code = "no_receipt"            // The jobs passed, but earned no receipt, and one was required.
	NoBase          Code = "no_base"               // There is no history in common with the trunk.
	StandardFailed  Code = "standard_failed"       // A number is past its limit, or could not be measured.
	LimitLoosened   Code = "limit_loosened"        // The branch loosens or removes a standard.
	DirtyTree       Code = "dirty_tree"            // Uncommitted changes are in the way.
	CommitFailed    Code = "commit_failed"         // A pin could not be committed. The config is as it was.
	StaleFiles      Code = "stale_files"           // The agents' files no longer match the guidance.
	InputsUncovered Code = "inputs_uncovered"      // `audit` saw a job use what an unwatched run would miss.
	Unsupported     Code = "unsupported"           // This system cannot run the command.
)

// Failures of worktrees and landing.
const (
	NoTrunk          Code = "no_trunk"          // The trunk does not exist.
	OnTrunk          Code = "on_trunk"          // The command needs a task, not the trunk or the main checkout.
	DetachedHead     Code = "detached_head"     // The command needs a branch.
	UnknownName      Code = "unknown_name"      // The name fits no worktree.
	AmbiguousName    Code = "ambiguous_name"    // The name fits several worktrees.
	NameTaken        Code = "name_taken"        // That branch or folder exists.
	Conflict         Code = "conflict"          // A merge has conflicts.
	UnlandedWork     Code = "unlanded_work"     // Removing the worktree would lose work.
	LifecycleFailed  Code = "lifecycle_failed"  // An install, setup or resource command failed.
	TrunkBehind      Code = "trunk_behind"      // The local trunk is behind its remote-tracking branch.
	TrunkBlocked     Code = "trunk_blocked"     // The trunk's checkout has edits or an operation in the way.
	TrunkMoved       Code = "trunk_moved"       // The trunk moved during the gate, or since the approval.
	TrunkRed         Code = "trunk_red"         // The trunk fails by itself, so no branch is to blame.
	Rejected         Code = "rejected"          // A branch did not land.
	ContainsRejected Code = "contains_rejected" // A branch builds on one that was rejected.
	BadSignature     Code = "bad_signature"     // merge.verifySignatures refuses the branch's commit.
	ApprovalNeeded   Code = "approval_needed"   // `landing.approval` asks for the owner's approval.
	BranchMoved      Code = "branch_moved"      // The branch is no longer at the approved commit.
	ViaPullRequest   Code = "via_pull_request"  // The project lands by pull request.
	NothingToUndo    Code = "nothing_to_undo"   // There is no such landing, or it cannot go back alone.
	Undone           Code = "undone"            // The landing of this commit was undone. Commit a fix.
	UnclearWork      Code = "unclear_work"      // It is not known which changes are the task's. Run `update`.
	TaskDropped      Code = "dropped"           // The task that `await` waited for was dropped.
	WaitTimedOut     Code = "timed_out"         // `await` ran out of time.
)

// Failures of setup, refresh and uninstall.
const (
	SetupUnfinished      Code = "setup_unfinished"      // Setup was not started, or has work left.
	ConfigExists         Code = "config_exists"         // A different discern.toml is there already.
	InvalidHostFile      Code = "invalid_host_file"     // An agent host's file cannot be read or safely written.
	ProvisionedResources Code = "provisioned_resources" // A worktree still has resources. Drop it first.
)

// Failures of share.
const (
	NotShared   Code = "not_shared"   // The trunk has no [share] that names a store.
	NoKey       Code = "no_key"       // There is no SSH key, or it could not sign.
	NotASigner  Code = "not_a_signer" // The signers file does not list the SSH key.
	StoreFailed Code = "store_failed" // A store did not take the passes.
)

// ExitStatus is the process status for a failure, or for success if c is
// empty. An interrupt's status comes from its signal instead.
func (c Code) ExitStatus() int {
	switch c {
	case "":
		return 0
	case Usage:
		return 2
	case Internal:
		return 70
	default:
		return 1
	}
}
