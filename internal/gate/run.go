package gate

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/schedule"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A run is one request on its way through the jobs.
type run struct {
	*Gate
	request  Request
	report   *Report
	progress result.Progress
	review   *weakening.Review
	history  store.History
	// start is the checkout before any job.
	start *view.Checkout
	site
	// team is nil unless its stores were asked.
	team *lookup

	// mu guards the plan, its checkouts, and the fields below. It is never held while a command runs.
	mu       sync.Mutex
	plan     *plan.Plan
	forecast *plan.Forecast
	outcomes map[*graph.Node]*Outcome
	// red has the failures in the order that they came.
	red []*Outcome
	// mayBeNeeded has the jobs that one which is expected to run needs, directly or not.
	mayBeNeeded map[*graph.Node]bool
	// restoredAt is the latest ctime among the files that were put back.
	restoredAt int64
	layouts    observe.Layouts
	fixing
	scans
}

// execute runs the fix stage, then all the other jobs as their needs allow.
// Every job has an outcome afterwards, even after an error.
func (r *run) execute(ctx context.Context) error {
	r.announce()
	defer r.skipTheRest()
	r.recoverOutputs()
	if err := r.runFixStage(ctx); err != nil {
		return err
	}
	if r.isStopped(ctx) || r.fixFailure() != nil {
		return nil
	}
	r.follower().AfterFixers(r.start.Config)
	rest := r.replayWhatIsSure(ctx)
	// A replayed standard may have missed its limit.
	if len(rest) > 0 && !r.isStopped(ctx) {
		// A watched job has a listener.
		parallel.MakeRoom(min(len(rest), r.start.Config.Gate.MaxParallel))
		sortByUrgency(rest, r.history)
		r.schedule(rest).Execute(ctx)
	}
	return nil
}

func (r *run) close() {
	if r.awaitStore != nil {
		r.awaitStore()
	}
	r.settleRestored()
	r.stopAsking()
	if r.copy != nil {
		r.copy.Close(r.endTree())
	}
}

func (r *run) failsFast() bool { return r.start.Config.Gate.FailFast && !r.request.KeepGoing }

func (r *run) isStopped(ctx context.Context) bool {
	if ctx.Err() != nil {
		return true
	}
	return r.failsFast() && len(r.red) > 0
}

// recoverOutputs claims what a killed run had written, which would otherwise pass for the user's.
func (r *run) recoverOutputs() {
	if !r.plan.Checkout.Generated.HasJournals() {
		return
	}
	for _, node := range r.plan.Nodes {
		r.plan.Outputs(node).Recover()
	}
	r.plan.Checkout.Forget()
	r.predict()
}

// predict makes the forecast for the jobs that have yet to end.
func (r *run) predict() {
	r.plan.Checkout.RenewTools()
	r.forecast, r.mayBeNeeded = r.plan.Forecast(), map[*graph.Node]bool{}
	for _, node := range slices.Backward(r.plan.Nodes) {
		if r.mayBeNeeded[node] || r.forecast.Of(node).Action == plan.Run {
			for _, need := range node.Needs {
				r.mayBeNeeded[need] = true
			}
		}
	}
}

func (r *run) schedule(nodes []*graph.Node) schedule.Schedule {
	place := make(map[*graph.Node]int, len(nodes))
	for i, node := range nodes {
		place[node] = i
	}
	jobs := make([]schedule.Job, len(nodes))
	for i, node := range nodes {
		jobs[i].NeedsSlot = node.Job.Stage == config.Test && r.forecast.Of(node).Action == plan.Run
		for _, need := range node.Needs {
			if at, isScheduled := place[need]; isScheduled {
				jobs[i].Needs = append(jobs[i].Needs, at)
			}
		}
	}
	return schedule.Schedule{
		Jobs: jobs, Width: r.start.Config.Gate.MaxParallel, FailFast: r.failsFast(),
		Slot: newTestSlot(r.Executor.Locks, r.start),
		Run: func(ctx context.Context, i int) result.Outcome {
			o := r.resolve(ctx, nodes[i])
			if o.isNoObstacle {
				return result.OK
			}
			return o.Status
		},
		Drop: func(i int, why result.Outcome) { r.locked(func() { r.end(&Outcome{Node: nodes[i], Status: why}) }) },
	}
}

func (r *run) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

// end enters how a job came out.
func (r *run) end(o *Outcome) {
	r.outcomes[o.Node] = o
	if o.letsOthersRun() {
		r.plan.End(o.Node, o.Result)
	}
	if o.Node.MeasureOnly {
		return
	}
	if o.Status.Red() {
		r.red = append(r.red, o)
	}
	if !o.isProvisional {
		r.show(o)
	}
}

func (r *run) show(o *Outcome) {
	if r.request.Verbose && o.Status == result.Replayed {
		r.showLogs(r.plan.Store, o.Result)
	}
	o.isProvisional = false
	r.progress.Finished(o.Step())
}

// skipTheRest gives every job an outcome, and shows those that were held back.
func (r *run) skipTheRest() {
	for _, node := range r.plan.Nodes {
		if o := r.outcomes[node]; o == nil {
			r.end(&Outcome{Node: node, Status: result.Skipped})
		} else if o.isProvisional {
			r.show(o)
		}
	}
}

// reported lists, in the plan's order, the outcomes that the user asked for.
func (r *run) reported() (listed []*Outcome) {
	for _, node := range r.plan.Nodes {
		if !node.MeasureOnly {
			listed = append(listed, r.outcomes[node])
		}
	}
	return listed
}

// writeHistory notes how the jobs that ran have gone.
func (r *run) writeHistory() {
	if r.Audit != nil || !slices.ContainsFunc(r.reported(), (*Outcome).Ran) {
		return
	}
	admin := r.start.Project.Repo.Admin
	history := store.ReadHistory(admin) // Another worktree may have added to it.
	before := store.History{Jobs: maps.Clone(history.Jobs)}
	for _, o := range r.reported() {
		name := o.Node.Job.Name()
		if o.Status == result.OK {
			history.Jobs[name] = store.Last{Duration: result.MillisOf(o.duration())}
		} else if o.Status.Red() {
			history.Jobs[name] = store.Last{Failed: true, Duration: history.Jobs[name].Duration}
		}
	}
	isDefined := map[string]bool{}
	for _, job := range r.start.Config.Jobs {
		isDefined[job.Name()] = true
	}
	maps.DeleteFunc(history.Jobs, func(job string, _ store.Last) bool { return !isDefined[job] })
	if !history.IsLike(before) {
		debuglog.Ignore(history.Write(admin), "write the jobs' history")
	}
}

func (r *run) announce() {
	c := r.start.Config
	if c.Gate.Stream {
		r.progress.Stream()
	}
	if c.Detected {
		r.progress.Note("There is no " + config.FileName + ", so these jobs were detected:\n  " +
			strings.ReplaceAll(strings.TrimSpace(string(c.Source)), "\n", "\n  "))
	}
	var expected []result.Expected
	for _, node := range r.plan.Nodes {
		if name := node.Job.Name(); !node.MeasureOnly {
			expected = append(expected, result.Expected{Name: name, Usual: r.history.Usual(name)})
		}
	}
	r.progress.Expect(expected)
}
