package gate

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/findings"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trust"
)

// An Outcome is how one job came out.
type Outcome struct {
	Node   *plan.Node
	Result result.Outcome
	// Attempts has each time that the job was started. A replay has none.
	Attempts []Attempt
	// Findings say what is wrong. A job that passed has only those of its report.
	Findings []result.Diagnostic
	// Summary says why the job is red.
	Summary string
	// earlierFailures counts those of earlier runs on the same key.
	earlierFailures int
	// Value is what a standard measured.
	Value *float64
	// Detail is a few words for the step's line.
	Detail string

	// builtOn has the team's passes whose outputs its pass rests on.
	builtOn trust.Vouchers
	// wasCutShort says that its last command did not reach its own exit.
	wasCutShort bool
	// window has the local files that were opened while it ran.
	window *local.Window
	// capture is what a run left of its outputs, and restored how many of them a replay put back.
	capture  *outputs.Capture
	restored *int
}

// An Attempt is one run of a job.
type Attempt struct {
	Started  time.Time
	Duration time.Duration
	// LogPath is empty if nothing was printed. LogIsWhole says that it has all of that.
	LogPath    string
	LogIsWhole bool
	// metrics has what standards look for in the output.
	metrics *standard.Scanner
	// report is what the job's report files said, and hints what was wrong with them.
	report findings.Report
	hints  []string
}

// Ran reports whether the job was started.
func (o *Outcome) Ran() bool { return len(o.Attempts) > 0 }

func (o *Outcome) lastAttempt() *Attempt { return &o.Attempts[len(o.Attempts)-1] }

// passedAt is when the job ran, if its passes expire.
func (o *Outcome) passedAt() time.Time {
	switch policy := o.Node.Job.Cache; {
	case !policy.Never && policy.For == 0:
		return time.Time{}
	case o.Ran():
		return o.lastAttempt().Started.UTC()
	}
	return o.Node.Pass.At
}

// Step is the outcome as a result shows it.
func (o *Outcome) Step() result.Step {
	job := o.Node.Job
	step := result.Step{Name: job.Name(), Stage: string(job.Stage), Outcome: o.Result, Key: string(o.Node.Key), Detail: o.Detail}
	for _, attempt := range o.Attempts {
		step.Duration += result.MillisOf(attempt.Duration)
		step.OutputPath = attempt.LogPath
	}
	o.describe(&step)
	if o.Node.Action == plan.Replay && !o.Ran() && o.Result != result.Skipped && o.Result != result.Cancelled {
		step.Saved, step.Restored = o.Node.Pass.Duration, o.restored
	}
	if step.SharedBy = o.voucher().Name(); step.SharedBy != "" {
		step.Detail = strings.TrimPrefix(step.Detail+", shared by "+step.SharedBy, ", ")
	}
	return step
}

// fail makes the job red, for a reason that its commands did not give.
func (o *Outcome) fail(message, reproduce string) {
	o.Result, o.Summary = result.Failed, cmp.Or(o.Summary, message)
	o.Findings = append(o.Findings, result.Diagnostic{Tool: o.Node.Job.Name(), Message: message, ReproduceCmd: reproduce})
}

// Outcomes are how all the jobs of a plan came out.
type Outcomes struct {
	// Start is the snapshot before any job, and Plan the one made after the last fixer.
	Start *plan.Snapshot
	Plan  *plan.Plan
	// Fixed has the paths that fixers and generators changed.
	Fixed []string
	// strays has the new files that the fixers of a staged run made, and that the commit does not get.
	strays []string
	// fixes has what each fixer or generator that ran changed.
	fixes []fix
	// watch is nil if no job has to run.
	watch *local.Run

	history  cache.History
	progress result.Progress
	mu       sync.Mutex
	byID     map[config.JobID]*Outcome
	// red has the failures in the order that they came.
	red []*Outcome
	// restored counts the files that were put back, and restoredAt is the latest ctime among them.
	restored   map[config.JobID]int
	restoredAt int64
	// unrestored says why some could not be. isRekeyed says that the plan was made anew after a restore.
	unrestored map[config.JobID]error
	isRekeyed  bool
}

func newOutcomes(planned *plan.Plan, progress result.Progress) *Outcomes {
	return &Outcomes{
		Start: planned.Snapshot, Plan: planned, progress: progress, byID: map[config.JobID]*Outcome{},
		restored: map[config.JobID]int{}, unrestored: map[config.JobID]error{},
	}
}

// add may be called from any goroutine.
func (all *Outcomes) add(o *Outcome) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.byID[o.Node.Job.ID] = o
	if o.Node.MeasureOnly {
		return
	}
	all.progress.Finished(o.Step())
	if o.Result.Red() {
		all.red = append(all.red, o)
	}
}

// Of returns nil for a job that has not ended.
func (all *Outcomes) Of(job *config.Job) *Outcome {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byID[job.ID]
}

func (all *Outcomes) havePassed(nodes []*plan.Node) bool {
	return !slices.ContainsFunc(nodes, func(node *plan.Node) bool {
		o := all.Of(node.Job)
		return !node.HasNoFiles() && (o == nil || !o.Result.Passed())
	})
}

// skipTheRest gives every job an outcome.
func (all *Outcomes) skipTheRest() {
	for _, node := range all.Plan.Nodes {
		if all.Of(node.Job) == nil {
			all.add(&Outcome{Node: node, Result: result.Skipped})
		}
	}
	for _, job := range all.Plan.Skipped {
		all.add(&Outcome{Node: &plan.Node{Job: job}, Result: result.Skipped, Detail: plan.SkipReason})
	}
}

// reported lists, in the plan's order, the outcomes that the user asked for.
func (all *Outcomes) reported() (listed []*Outcome) {
	for _, node := range all.Plan.Nodes {
		if !node.MeasureOnly {
			listed = append(listed, all.Of(node.Job))
		}
	}
	for _, job := range all.Plan.Skipped {
		listed = append(listed, all.Of(job))
	}
	return listed
}
