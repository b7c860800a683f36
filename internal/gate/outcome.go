package gate

import (
	"cmp"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/findings"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// An Outcome is how one job came out.
type Outcome struct {
	Node   *graph.Node
	Status result.Outcome
	// Result is what the job's run gave, or what answered for it. It is nil if there is neither.
	Result *store.Result
	// Attempts has each time that the job was started. A replay has none.
	Attempts []Attempt
	// Findings say what is wrong. A job that passed has only those of its report.
	Findings []result.Diagnostic
	// Summary says why the job is red.
	Summary string
	// Value is what a standard measured.
	Value *float64
	// Detail is a few words for the step's line.
	Detail string

	reused
	ran
}

// reused is what only the outcome of a job that did not run has.
type reused struct {
	// isNoObstacle marks a job that was skipped as needless or unwanted, so that those which need it go ahead.
	isNoObstacle bool
	// isProvisional marks a replay that is not shown yet, since a later job may need it to run after all.
	isProvisional bool
	// restored counts the files that were put back. It is nil if the job has no stored outputs.
	restored *int
	// supplying guards isSupplied, which says that all of the job's files are in place.
	supplying  sync.Mutex
	isSupplied bool
}

// ran is what only the outcome of a job that ran has.
type ran struct {
	task runner.Task
	// held has the stored results that held as it began: its failures, or passes that could not be used.
	held []*store.Result
	// fileArgs are the files that it was handed, and passedFiles counts those that it was spared.
	fileArgs    []snapshot.File
	passedFiles int
	// unrestored is why it was not replayed, if that was for its outputs.
	// variable is one that it does not name, and that alone kept it from a replay.
	variable   string
	unrestored error
	// seen is nil unless it was watched.
	seen    *observe.Observation
	capture outputs.Capture
	// asRun are its facts before they were confirmed, and mismatches those that had changed by then.
	asRun       fact.Set
	mismatches  []fact.Mismatch
	changedTree bool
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
	// report is what the job's report files said, and hints what was wrong with them or with the run.
	report findings.Report
	hints  []string
}

// Ran reports whether the job was started.
func (o *Outcome) Ran() bool { return len(o.Attempts) > 0 }

func (o *Outcome) lastAttempt() *Attempt { return &o.Attempts[len(o.Attempts)-1] }

func (o *Outcome) letsOthersRun() bool { return o.Status.Passed() || o.isNoObstacle }

// isReplay is true also for a standard whose stored number misses its limit.
func (o *Outcome) isReplay() bool {
	if o.Ran() || o.Result == nil {
		return false
	}
	return o.Status != result.Skipped
}

func (o *Outcome) duration() (total time.Duration) {
	for _, attempt := range o.Attempts {
		total += attempt.Duration
	}
	return total
}

// Step is the outcome as a result shows it.
func (o *Outcome) Step() result.Step {
	job := o.Node.Job
	step := result.Step{Name: job.Name(), Stage: string(job.Stage), Outcome: o.Status}
	if o.Ran() {
		step.Duration, step.OutputPath = result.MillisOf(o.duration()), o.lastAttempt().LogPath
	}
	if o.isReplay() {
		step.Saved, step.Restored = o.Result.Duration, o.restored
	}
	if ended := o.Result; ended != nil && !ended.Facts.IsZero() {
		step.Key, step.SharedBy = ended.Key, ended.SharedBy
		step.Observed, step.NotObserved = new(ended.Unobserved == ""), ended.Unobserved
	}
	o.describe(&step)
	return step
}

// fail makes the job red, for a reason that its commands did not give.
func (o *Outcome) fail(message, reproduce string) {
	o.Status, o.Summary = result.Failed, cmp.Or(o.Summary, message)
	found := result.Diagnostic{Tool: o.Node.Job.Name(), Message: message, ReproduceCmd: reproduce}
	o.Findings = append(o.Findings, found)
}
