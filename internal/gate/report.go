package gate

import (
	"fmt"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/logbook"
)

// A Report is how a run of the gate went. It is filled as far as the run came,
// also when that ends in an error.
type Report struct {
	result.Result
	// Data is also the result's.
	Data *Data
	// Receipt is set when the whole gate is known to pass on the exact commit.
	Receipt *receipt.Receipt
	// OnCommit says that the run began on exactly the commit, with no edits.
	OnCommit bool
	// Loosened are the standards that the branch was allowed to loosen.
	Loosened []string
	// InstallAdvice is that one of the hints which says that a job may have failed for want of an install.
	InstallAdvice string

	// logEntry is nil until the tree has been scanned.
	logEntry *logbook.Run
	// installSteps are those of a repository.ensure that went first.
	installSteps []result.Step
}

// Data is the `data` of done, prepare, test and standards.
type Data struct {
	// GateRan is false if a receipt answered, or the run was refused before its jobs.
	GateRan bool `json:"gate_ran"`
	// FailedStage is a stage, `write_access`, `stale_files`, or `tree_drift` if a fixer changed the commit.
	FailedStage string `json:"failed_stage,omitempty"`
	// Commit is what was gated, and Base what it was compared with.
	Commit git.ID `json:"commit,omitempty"`
	Base   git.ID `json:"base,omitempty"`
	// Receipt is the gate's, or under `standards` the measurement receipt.
	Receipt   *ReceiptState          `json:"receipt,omitempty"`
	Standards []standard.Measurement `json:"standards"`
	// GateChanges has the jobs that this branch edits or removes.
	GateChanges []receipt.GateChange `json:"gate_changes"`
	// Fixed has the files that fix jobs and generators changed.
	Fixed []string `json:"fixed"`
	// StagedFixes says that those are now in the index.
	StagedFixes bool `json:"staged_fixes,omitempty"`
	// Detected has the jobs of a project with no config.
	Detected []DetectedJob `json:"detected,omitempty"`
	// Undetected has the signs of checks that those jobs do not cover.
	Undetected []detect.Omission `json:"undetected,omitempty"`
	DryRun     bool              `json:"dry_run,omitempty"`
	// Plan says, in a dry run, what would become of each job.
	Plan []plan.Explanation `json:"plan,omitempty"`
	// Pinned has the limits that --pin moved.
	Pinned []standard.Pin `json:"pinned,omitempty"`
	// Pushed has the jobs whose passes --pre-push shared.
	Pushed []string `json:"pushed,omitempty"`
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
	Recorded     ReceiptStatus = "recorded"      // This run wrote it.
	Current      ReceiptStatus = "current"       // It was there already, so nothing ran.
	Withheld     ReceiptStatus = "withheld"      // The jobs passed, but may not have seen exactly the commit.
	RecordFailed ReceiptStatus = "record_failed" // The jobs passed, but it could not be written.
	// Verified is for a commit that is not checked out: it passed exactly, and
	// has no worktree to keep a receipt in.
	Verified ReceiptStatus = "verified"
)

// ReceiptState is `data.receipt`.
type ReceiptState struct {
	Status ReceiptStatus `json:"status"`
	Commit git.ID        `json:"commit,omitempty"`
	// Reason says why it was withheld, and Files names the files concerned.
	Reason receipt.Reason `json:"reason,omitempty"`
	Files  []string       `json:"files,omitempty"`
	// LocalFiles has the ignored files that jobs may have read, and that a fresh checkout lacks.
	LocalFiles []string `json:"local_files,omitempty"`
	// SharedBy names the signers on whose word jobs were replayed.
	SharedBy []string `json:"shared_by,omitempty"`

	// Why completes "there is no receipt: …", and Remedy is the way to one.
	Why    string `json:"-"`
	Remedy string `json:"-"`
}

// NewReport is the report of a run that has done nothing yet.
func NewReport() *Report {
	data := &Data{Standards: []standard.Measurement{}, GateChanges: []receipt.GateChange{}, Fixed: []string{}}
	return &Report{Result: result.Result{Data: data}, Data: data}
}

// begin starts the report afresh from a snapshot.
func (r *Report) begin(s *view.Checkout, request Request) {
	installSteps := r.installSteps
	*r = *NewReport()
	r.installSteps = installSteps
	r.Data.Commit, r.Data.Base, r.Data.DryRun = s.Tree.Head.Commit, s.Base, request.DryRun
	r.logEntry, r.OnCommit = &logbook.Run{}, s.Tree.IsExact()
	if s.Config.Detected {
		r.describeDetection(s, request)
	}
}

func (r *Report) hint(hints ...string) {
	for _, hint := range hints {
		if hint != "" {
			r.Hints = append(r.Hints, hint)
		}
	}
}

// answerFrom reports a receipt that is current.
func (r *Report) answerFrom(current *receipt.Receipt) {
	r.Receipt = current
	r.Data.Receipt = &ReceiptState{Status: Current, Commit: current.Commit, LocalFiles: current.LocalFiles, SharedBy: current.SharedBy}
	r.Data.Standards, r.Data.GateChanges = result.List(current.Standards), result.List(current.GateChanges)
	r.Message = fmt.Sprintf("Green: %s has a current receipt, so nothing ran.", current.Commit.Short())
	r.hint(disclosures(current)...)
	r.logEntry.Saved = current.Total()
}

// describePlan is the dry run.
func (r *Report) describePlan(explained []plan.Explanation) {
	r.Data.Plan = explained
	counts := map[plan.Action]int{}
	for _, job := range explained {
		counts[job.Action]++
	}
	r.Message = "Dry run: " + text.Count(counts[plan.Run], "job") + " would run, and " + text.Count(counts[plan.Replay], "job") + " would replay."
}

// addOutcomes lists the steps in the plan's order, and the failures as they came.
func (r *Report) addOutcomes(outcomes *run) {
	r.Data.Fixed = result.List(outcomes.fixed)
	for _, o := range outcomes.reported() {
		r.Steps = append(r.Steps, o.Step())
		r.hint(o.hints()...)
		if o.Value != nil {
			r.Data.Standards = append(r.Data.Standards, standard.Judge(o.Node.Job, *o.Value))
		}
	}
	for _, o := range outcomes.red {
		r.Diagnostics = append(r.Diagnostics, o.Findings...)
	}
	for _, o := range outcomes.reported() {
		if o.Status.Passed() {
			r.Diagnostics = append(r.Diagnostics, o.Findings...)
		}
	}
}

// addLogEntry is what the logbook learns of the jobs.
func (r *Report) addLogEntry(outcomes *run) {
	for _, o := range outcomes.reported() {
		step := o.Step()
		job := logbook.Job{Name: step.Name, Outcome: step.Outcome, Duration: step.Duration, Value: o.Value}
		job.Retries, job.FailedTests = max(len(o.Attempts)-1, 0), o.failedTests()
		job.Key = o.logKey()
		r.logEntry.Saved += step.Saved
		r.logEntry.Jobs = append(r.logEntry.Jobs, job)
	}
}

// MarkVerified words the green report of a commit that is not checked out.
func (r *Report) MarkVerified() {
	r.Message = fmt.Sprintf("Green: %s passes.", r.Data.Commit.Short())
	r.NextAction = ""
	if r.Receipt != nil {
		r.Data.Receipt = &ReceiptState{Status: Verified, Commit: r.Receipt.Commit, SharedBy: r.Receipt.SharedBy}
	}
}

// disclosures words what a reviewer of the commit should know about its gate.
func disclosures(r *receipt.Receipt) (hints []string) {
	var changes []string
	for _, change := range r.GateChanges {
		changes = append(changes, change.Name+" "+change.Change)
	}
	if changes != nil {
		hints = append(hints, "This branch changes the gate itself: "+text.Line(strings.Join(changes, ", "))+".")
	}
	if len(r.LocalFiles) > 0 {
		hints = append(hints, describeLocalFiles(r.LocalFiles))
	}
	if len(r.AllowLooser) > 0 {
		hints = append(hints, "It loosens "+text.Names(r.AllowLooser)+
			", as --allow-looser permitted. Landing it needs that option again.")
	}
	return hints
}
