package gate

import (
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/logbook"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
)

// A Report is how a run of the gate went. It is filled as far as the run came,
// also when that ends in an error.
type Report struct {
	result.Result
	// Data is also the result's.
	Data *Data
	// Receipt is set when the whole gate is known to pass on the exact commit.
	Receipt *receipt.Receipt
}

// Data is the `data` of done, prepare, test and standards.
type Data struct {
	GateRan     bool   `json:"gate_ran"`
	FailedStage string `json:"failed_stage,omitempty"`
	Commit      git.ID `json:"commit,omitempty"`
	Base        git.ID `json:"base,omitempty"`
	// Receipt is the gate's, or under `standards` the measurement receipt.
	Receipt     *ReceiptState         `json:"receipt,omitempty"`
	Standards   []receipt.Measurement `json:"standards"`
	GateChanges []receipt.GateChange  `json:"gate_changes"`
	// Fixed has the files that fix jobs and generators changed.
	Fixed []string `json:"fixed"`
	// StaleFiles has the host files that no longer match the guidance.
	StaleFiles []string `json:"stale_files,omitempty"`
	// Detected has the jobs of a project with no config.
	Detected []DetectedJob      `json:"detected,omitempty"`
	DryRun   bool               `json:"dry_run,omitempty"`
	Plan     []plan.Explanation `json:"plan,omitempty"`
	Pinned   []Pinned           `json:"pinned,omitempty"`
}

// treeDrift is the failed stage of a commit that a fixer or generator changes.
const treeDrift = "tree_drift"

// A DetectedJob is a job that no config names.
type DetectedJob struct {
	Name string `json:"name"`
	Run  string `json:"run"`
}

// A ReceiptStatus is what became of the receipt of a green run.
type ReceiptStatus string

// The statuses.
const (
	Recorded     ReceiptStatus = "recorded"
	Current      ReceiptStatus = "current"
	Withheld     ReceiptStatus = "withheld"
	RecordFailed ReceiptStatus = "record_failed"
	// Verified is for a commit that is not checked out: it passed exactly, and
	// has no worktree to keep a receipt in.
	Verified ReceiptStatus = "verified"
)

// A Reason is why a receipt is withheld.
type Reason string

// The reasons.
const (
	DirtyTree       Reason = "dirty_tree"
	TreeChanged     Reason = "tree_changed"
	HeadMoved       Reason = "head_moved"
	PartialCheckout Reason = "partial_checkout"
	NoCommit        Reason = "no_commit"
)

// ReceiptState is `data.receipt`.
type ReceiptState struct {
	Status ReceiptStatus `json:"status"`
	Commit git.ID        `json:"commit,omitempty"`
	Reason Reason        `json:"reason,omitempty"`
	Files  []string      `json:"files,omitempty"`

	// why and remedy word a missing receipt.
	why, remedy string
}

// NewReport is the report of a run that has done nothing yet.
func NewReport() *Report {
	data := &Data{Standards: []receipt.Measurement{}, GateChanges: []receipt.GateChange{}, Fixed: []string{}}
	return &Report{Result: result.Result{Data: data}, Data: data}
}

func (r *run) logEntry() (entry logbook.Run) {
	if r.Data.Receipt != nil && r.Data.Receipt.Status == Current && r.Receipt != nil {
		entry.Saved = r.Receipt.Total()
	}
	byName := map[string]*ending{}
	for job, end := range r.ended {
		byName[job.Name] = end
	}
	for _, step := range r.Steps {
		entry.Saved += step.Saved
		end := byName[step.Name]
		job := logbook.Job{Name: step.Name, Outcome: step.Outcome, Duration: step.Duration, Value: end.value}
		// A job whose inputs were edited under it is not flaky for ending otherwise.
		if end.keep || !end.ran {
			job.Key = step.Key[:min(len(step.Key), logbook.KeyLength)]
		}
		entry.Jobs = append(entry.Jobs, job)
	}
	return entry
}
