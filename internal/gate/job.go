package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// runJob may be called from any goroutine. It reads the outcomes of the job's
// dependencies, and adds none.
func (g *Gate) runJob(ctx context.Context, node *plan.Node, outcomes *Outcomes) *Outcome {
	s := outcomes.Plan.Snapshot
	o := &Outcome{Node: node, Result: result.OK, earlierFailures: outcomes.failuresBefore(node), Attempts: []Attempt{{Started: time.Now()}}}
	if !node.MeasureOnly {
		g.Executor.Progress.Started(node.Job.Name())
	}
	defer outcomes.beginCapture(ctx, o)()
	o.window = outcomes.watch.Begin(node.Job, node.Usage)
	defer o.window.End()
	err := parallel.Guard(func() error {
		source := o
		if node.Producer != nil {
			source = outcomes.Of(node.Producer.Job)
		} else {
			g.runAttempts(ctx, s, o)
		}
		if node.Job.Standard != nil && o.Result.Passed() {
			g.measure(ctx, s, o, source)
		}
		return nil
	})
	if err != nil {
		o.fail(node.Job.Name()+": "+err.Error(), "")
	}
	o.lastAttempt().Duration = time.Since(o.lastAttempt().Started)
	return o
}

func (g *Gate) task(ctx context.Context, s *plan.Snapshot, node *plan.Node) runner.Task {
	task := g.Executor.TaskOf(ctx, s.Project, node.Job.Name(), node.Invocation)
	if s.IsInCopy() {
		// These would install the copy into the environment that it has borrowed.
		task.Env = task.Env.With("UV_NO_SYNC=1", "pnpm_config_verify_deps_before_run=false")
	}
	return task
}

// take enters how one of the job's tasks went.
func (o *Outcome) take(report runner.Report) {
	o.Result, o.wasCutShort = report.Outcome, report.WasCutShort
	if report.Outcome.Red() {
		o.Findings, o.Summary = append(o.Findings, report.Diagnostic), report.Diagnostic.Message
	}
	attempt := o.lastAttempt()
	attempt.LogPath, attempt.LogIsWhole = cmp.Or(report.LogPath, attempt.LogPath), report.LogIsWhole
}

func replay(node *plan.Node) *Outcome {
	o := &Outcome{Node: node, Result: result.Replayed}
	if node.Job.Standard != nil {
		o.holdToLimit(*node.Pass.Value, "")
	}
	return o
}
