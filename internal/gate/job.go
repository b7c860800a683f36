package gate

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/group"
	"github.com/git-discern/git-discern/internal/metric"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/runner"
)

// An ending is how one job came out.
type ending struct {
	node       *plan.Node
	step       result.Step
	diagnostic result.Diagnostic
	// output and metrics are what a standard reads of its producer.
	output  runner.Report
	metrics *metric.Scanner
	// value is what a standard measured.
	value *float64
	ran   bool
	// keep says that the job's inputs were seen to be untouched after it.
	keep bool
	// retooled says that its toolchain changed during the run.
	retooled bool
	started  time.Time
}

func endingOf(node *plan.Node, outcome result.Outcome) *ending {
	step := result.Step{Name: node.Job.Name, Stage: string(node.Job.Stage), Outcome: outcome, Key: string(node.Key)}
	return &ending{node: node, step: step}
}

// runJob may be called from any goroutine, so it leaves the run's state alone.
func (r *run) runJob(ctx context.Context, node *plan.Node, producer *ending) *ending {
	end := endingOf(node, result.OK)
	end.ran = true
	end.started = time.Now()
	if !node.Rider {
		r.x.Progress.Started(node.Job.Name)
	}
	err := group.Guard(func() error {
		if node.Job.Run != nil {
			end.metrics = metric.NewScanner(r.metricsReadFrom(node.Job)...)
			end.take(r.x.Runner.Run(ctx, r.task(ctx, node.Job, node.Job.Run, end.metrics)))
			producer = end
		}
		if node.Job.Standard == nil || !end.step.Outcome.Passed() {
			return nil
		}
		return r.measure(ctx, end, producer)
	})
	if err != nil {
		end.fail(node.Job.Name + ": " + err.Error())
	}
	end.step.Duration = result.MillisOf(time.Since(end.started))
	return end
}

func (r *run) task(ctx context.Context, job *config.Job, commands []string, tee io.Writer) runner.Task {
	task := r.x.Task(ctx, r.project, job.Name, commands)
	task.Dir = job.Dir
	task.Timeout = job.Timeout
	task.Tee = tee
	task.Env = task.Env.With(job.Assignments()...)
	task.OwnEnv = slices.Concat(task.OwnEnv, job.Assignments())
	return task
}

func (e *ending) take(report runner.Report) {
	e.output = report
	e.diagnostic = report.Diagnostic
	e.step.Outcome = report.Outcome
	if report.LogPath != "" {
		e.step.OutputPath = report.LogPath
	}
}

func (e *ending) fail(message string) {
	e.step.Outcome = result.Failed
	e.diagnostic.Tool = e.step.Name
	e.diagnostic.Message = message
}

func (r *run) replay(node *plan.Node) *ending {
	end := endingOf(node, result.Replayed)
	end.step.Saved = node.Pass.Duration
	if node.Job.Standard != nil {
		end.judge(*node.Pass.Value)
	}
	return end
}

// finish enters a job's ending in the report. A rider leaves no trace there.
func (r *run) finish(end *ending) {
	job := end.node.Job
	r.ended[job] = end
	if end.node.Rider {
		return
	}
	r.Steps = append(r.Steps, end.step)
	r.x.Progress.Finished(end.step)
	if end.value != nil {
		r.Data.Standards = append(r.Data.Standards, plan.Judge(job, *end.value))
	}
	if end.step.Outcome.Red() {
		r.Diagnostics = append(r.Diagnostics, end.diagnostic)
		if r.firstRed == nil {
			r.firstRed = end
		}
	}
}

// skipTheRest gives every job a step, and puts the steps in the plan's order.
func (r *run) skipTheRest() {
	place := map[string]int{}
	for i, node := range r.plan.Nodes {
		place[node.Job.Name] = i
		if r.ended[node.Job] == nil {
			r.finish(endingOf(node, result.Skipped))
		}
	}
	for i, job := range r.plan.Skipped {
		place[job.Name] = len(r.plan.Nodes) + i
		end := endingOf(&plan.Node{Job: job}, result.Skipped)
		end.step.Detail = plan.SkipReason
		r.finish(end)
	}
	slices.SortStableFunc(r.Steps, func(a, b result.Step) int { return place[a.Name] - place[b.Name] })
	slices.SortStableFunc(r.Data.Standards, func(a, b receipt.Measurement) int {
		return place[config.StandardJob.StepName(a.Name)] - place[config.StandardJob.StepName(b.Name)]
	})
}
