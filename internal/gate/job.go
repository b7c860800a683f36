package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// A jobRun is one job, from the start of its first command to its result. It belongs to one goroutine.
type jobRun struct {
	*run
	*Outcome
	decision plan.Decision
	view     *view.Job
	started  time.Time
	// whyUnwatched is "" while the job is watched. trace then covers all its commands.
	whyUnwatched string
	layout       *observe.Layout
	trace        *trace.Trace
	set          *outputs.Set
	writing      *outputs.Run
}

// runJob may be called from any goroutine.
func (r *run) runJob(ctx context.Context, node *graph.Node, d plan.Decision) *Outcome {
	o := &Outcome{Node: node, Status: result.OK, ran: ran{unrestored: d.Unrestored, fileArgs: d.FileArgs}}
	o.variable = d.Variable
	j := &jobRun{run: r, Outcome: o, decision: d}
	r.settleRestored()
	r.locked(func() { j.prepare(ctx) })
	if !node.MeasureOnly {
		r.progress.Started(node.Job.Name())
	}
	j.writing = j.set.Begin(j.whyUnwatched == "")
	j.started = time.Now()
	o.Attempts = []Attempt{{Started: j.started}}
	err := parallel.Guard(func() error {
		source := o
		if node.Producer != nil {
			r.locked(func() { source = r.outcomes[node.Producer] })
		} else {
			j.runAttempts(ctx)
		}
		if node.Job.Standard != nil && o.Status.Passed() {
			j.measure(ctx, source)
		}
		return nil
	})
	if err != nil {
		o.fail(node.Job.Name()+": "+err.Error(), "")
	}
	o.lastAttempt().Duration = time.Since(o.lastAttempt().Started)
	// Its pass stands even if another job's failure ends the run now.
	j.conclude(context.WithoutCancel(ctx))
	return o
}

func (j *jobRun) prepare(ctx context.Context) {
	c, node := j.plan.Checkout, j.Node
	c.RenewTools()
	j.view, j.set, j.held = j.plan.View(node), j.plan.Outputs(node), j.plan.Holding(node)
	j.passedFiles = len(j.view.Invocation.Handed) - len(j.fileArgs)
	if j.Audit == nil {
		j.whyUnwatched = cmp.Or(observe.WhyNot(c.Config, node.Job), j.plan.WhyUnwatchable(node))
	}
	j.beforeJob(j.whyUnwatched == "")

	invocation := j.view.Invocation
	invocation.Handed = j.fileArgs
	j.task = j.Executor.TaskOf(ctx, c.Project, node.Job.Name(), invocation)
	if c.IsInCopy() {
		j.task.Env = envInCopy(j.task.Env, c)
	}
	if j.whyUnwatched == "" {
		j.layout = j.layouts.For(c, j.task.Env)
	}
}

// runTask watches the task if it can. The report is of a run that watching did not disturb. reset is called
// before a second run.
func (j *jobRun) runTask(ctx context.Context, task runner.Task, reset func(*runner.Task)) runner.Report {
	if reset(&task); j.whyUnwatched != "" {
		return j.Executor.Runner.Run(ctx, task)
	}
	report := j.watch(ctx, task)
	if report.Trace.Stalled && report.Outcome.Red() {
		reset(&task)
		report = j.watch(ctx, task)
	}
	if report.Trace.Unfaithful == "" || ctx.Err() != nil {
		return report
	}
	j.stopWatching(ctx, report.Trace.Unfaithful)
	reset(&task)
	return j.Executor.Runner.Run(ctx, task)
}

func (j *jobRun) watch(ctx context.Context, task runner.Task) runner.Report {
	task.Watch = j.layout.Options()
	task.Watch.OnWrite = func(path string) {
		j.writing.NoteWrite(path)
		j.follower().BeforeWrite(path)
	}
	task.Watch.OnRefusal = func(why string) {
		j.whyUnwatched = why
		j.locked(func() { j.beforeJob(false) })
		j.writing.GoUnwatched()
	}
	if slices.ContainsFunc(j.view.Use.Stacks, func(stack detect.Stack) bool { return stack.Name == detect.Go }) {
		// For its index of packages, Go would look at every file that lies beside a source.
		task.Env = task.Env.With("GODEBUG=" + strings.TrimSuffix("goindex=0,"+task.Env.Get("GODEBUG"), ","))
	}
	report := j.Executor.Runner.Run(ctx, task)
	j.trace = observe.Join(j.trace, report.Trace)
	return report
}

// stopWatching has the job run plainly from now on. What it has written so far stays its own.
func (j *jobRun) stopWatching(ctx context.Context, why string) {
	name := j.Node.Job.Name()
	j.whyUnwatched = why
	j.lastAttempt().hints = append(j.lastAttempt().hints, fmt.Sprintf(
		"%s runs unwatched from now on, and so is replayed less often: %s.", name, why))
	seen := j.observe()
	j.writing.End(ctx, outputs.Ending{Writes: seen.Writes, IsWatched: true})
	j.locked(func() {
		debuglog.Ignore(j.plan.SetUnwatchable(ctx, j.Node, why), "remember not to watch "+name)
		j.beforeJob(false)
	})
	j.writing, j.trace, j.started = j.set.Begin(false), nil, time.Now()
}

func (j *jobRun) observe() *observe.Observation {
	run := observe.Run{Checkout: j.view.Checkout(), Node: j.Node, Task: j.task, Started: j.started, Outputs: j.set}
	run.Layout, run.KeepsFiles = j.layout, plan.KeepsFiles(j.Node.Job)
	if j.Node.Job.PerFile {
		run.Handed = j.fileArgs
	}
	return observe.Read(j.trace, run)
}

// take enters how one of the job's tasks went.
func (o *Outcome) take(report runner.Report) {
	o.Status = report.Outcome
	if report.Outcome.Red() {
		o.Findings, o.Summary = append(o.Findings, report.Diagnostic), report.Diagnostic.Message
	}
	attempt := o.lastAttempt()
	attempt.LogPath, attempt.LogIsWhole = cmp.Or(report.LogPath, attempt.LogPath), report.LogIsWhole
}
