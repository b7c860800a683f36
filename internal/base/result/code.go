package result

// A Code names a kind of failure. Scripts rely on these values.
type Code string

// Failures of any command.
const (
	Usage         Code = "usage"
	Internal      Code = "internal_error"
	Interrupted   Code = "interrupted"
	IOError       Code = "io_error"
	GitFailed     Code = "git_failed"
	NoRepository  Code = "no_repository"
	InvalidConfig Code = "invalid_config"
	WriteAccess   Code = "write_access"
	ToolMissing   Code = "tool_missing"
	Busy          Code = "busy"
	DamagedState  Code = "damaged_state"
	ForeignHook   Code = "foreign_hook"
	HookFailed    Code = "hook_failed"
	ProblemsFound Code = "problems_found"
)

// Failures of the gate.
const (
	NoJobs          Code = "no_jobs"
	UnknownJob      Code = "unknown_job"
	UnknownRevision Code = "unknown_revision"
	InProgress      Code = "operation_in_progress"
	NestedRun       Code = "nested_run"
	GateFailed      Code = "gate_failed"
	NoReceipt       Code = "no_receipt"
	NoBase          Code = "no_base"
	StandardFailed  Code = "standard_failed"
	LimitLoosened   Code = "limit_loosened"
	DirtyTree       Code = "dirty_tree"
	CommitFailed    Code = "commit_failed"
	StaleFiles      Code = "stale_files"
	InputsUncovered Code = "inputs_uncovered"
	Unsupported     Code = "unsupported"
)

// Failures of worktrees and landing.
const (
	NoTrunk          Code = "no_trunk"
	OnTrunk          Code = "on_trunk"
	DetachedHead     Code = "detached_head"
	UnknownName      Code = "unknown_name"
	AmbiguousName    Code = "ambiguous_name"
	NameTaken        Code = "name_taken"
	Conflict         Code = "conflict"
	UnlandedWork     Code = "unlanded_work"
	LifecycleFailed  Code = "lifecycle_failed"
	TrunkBehind      Code = "trunk_behind"
	TrunkBlocked     Code = "trunk_blocked"
	TrunkMoved       Code = "trunk_moved"
	TrunkRed         Code = "trunk_red"
	Rejected         Code = "rejected"
	ContainsRejected Code = "contains_rejected"
	BadSignature     Code = "bad_signature"
	ApprovalNeeded   Code = "approval_needed"
	BranchMoved      Code = "branch_moved"
	ViaPullRequest   Code = "via_pull_request"
	NothingToUndo    Code = "nothing_to_undo"
	Undone           Code = "undone"
	UnclearWork      Code = "unclear_work"
	TaskDropped      Code = "dropped"
	WaitTimedOut     Code = "timed_out"
)

// Failures of setup, refresh and uninstall.
const (
	SetupUnfinished      Code = "setup_unfinished"
	ConfigExists         Code = "config_exists"
	InvalidHostFile      Code = "invalid_host_file"
	ProvisionedResources Code = "provisioned_resources"
)

// Failures of share.
const (
	NotShared   Code = "not_shared"
	NoKey       Code = "no_key"
	NotASigner  Code = "not_a_signer"
	StoreFailed Code = "store_failed"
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
