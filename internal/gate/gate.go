// Package gate runs a project's jobs, and records what they showed. A run scans the worktree, runs the
// fixers, resolves each other job once its needs have ended, and judges what happened meanwhile.
//
// It has no rule of reuse of its own. Whether a result holds is always asked of package fact.
package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/shared"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/executor"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// A Gate may serve several worktrees of one repository.
type Gate struct {
	Executor *executor.Executor
	// Precheck may refuse a checkout before the whole gate looks at any receipt or job.
	Precheck func(*view.Checkout) (hint string, err error)
	// Ensure runs repository.ensure in a worktree whose install is stale, and returns its steps.
	Ensure func(context.Context, *project.Project) ([]result.Step, error)
	// Housekeeping is done beside the jobs, where it costs no time.
	Housekeeping func(context.Context, *project.Project)
	// Audit, if set, hears of each job that has run. All are then watched, and nothing is recorded.
	Audit func(Watched)

	shared shared.Client
}

// Watched is what an audit learns of one job.
type Watched struct {
	Job *view.Job
	// Result has what the job was seen to depend on.
	Result *store.Result
	// Trace is nil if the job ran no command.
	Trace *trace.Trace
	// InOtherCheckout has the files that it read in another worktree.
	InOtherCheckout []string
}

// Run runs the gate, or a part of it, in p's worktree. The report is never nil.
func (g *Gate) Run(ctx context.Context, p *project.Project, request Request) (*Report, error) {
	started, report := time.Now(), NewReport()
	request.Asked = cmp.Or(request.Asked, started)
	err := g.run(ctx, p, request, report)
	if errors.Is(err, errNotTheIndex) {
		g.Executor.Progress.Note("A job read what is not staged, so the jobs run again, on a copy of what is.")
		request.needsCopy = true
		err = g.run(ctx, p, request, report)
	}
	report.Steps = append(report.installSteps, report.Steps...)
	switch {
	case report.logEntry == nil, request.DryRun, g.Audit != nil:
	case ctx.Err() != nil, result.Is(err, result.WriteAccess):
	default:
		g.Executor.Log(ctx, p, started, *report.logEntry, err)
	}
	report.hint(p.Config.Hints...)
	return report, err
}

func (g *Gate) run(ctx context.Context, p *project.Project, request Request, report *Report) error {
	if request.Staged {
		// A scan of the index needs no trunk, but a job's variables name it. Its error comes again then.
		defer parallel.Go(func() { _, _ = p.Trunk(ctx) })()
	}
	start, unlock, err := g.scanAndLock(ctx, p, request, report)
	defer unlock()
	if err != nil {
		return err
	}
	if !request.DryRun {
		defer start.checkout.Digests.Save()
	}
	if start.current != nil {
		if request.Verbose {
			g.showLogs(store.Open(p.Repo.Admin), start.current.Jobs...)
		}
		report.answerFrom(start.current)
		return nil
	}

	r, err := g.newRun(ctx, start.checkout, request, nil, report)
	if err != nil {
		return err
	}
	if request.DryRun {
		report.describePlan(r.forecast.Explain(ctx))
		return nil
	}
	defer r.close()
	if err := r.place(ctx); err != nil {
		return err
	}
	defer g.startHousekeeping(ctx, p)()
	err = r.execute(ctx)
	// What has passed is stored even after Ctrl-C.
	err = cmp.Or(ctx.Err(), err, r.finish(context.WithoutCancel(ctx)))
	report.Data.GateRan = true
	report.addOutcomes(r)
	report.hint(r.outputHints()...)
	report.InstallAdvice = r.adviseInstall(report.Diagnostics)
	report.hint(report.InstallAdvice)
	if g.Audit == nil {
		report.hint(r.revokeReceipts()...)
	}
	if err != nil {
		return err
	}

	verdict := r.judge(ctx)
	if err := r.deliverStaged(ctx, verdict); err != nil {
		return err
	}
	report.addLogEntry(r)
	report.hint(verdict.Hints...)
	if g.Audit != nil && verdict.Failure == nil {
		return nil
	}
	return r.conclude(verdict, start.authority)
}

// showLogs shows what the jobs behind some results printed when they ran.
func (g *Gate) showLogs(from *store.Store, results ...*store.Result) {
	for _, each := range results {
		if log := from.Log(each); log != nil {
			g.Executor.Progress.Output(each.Name, log)
		}
	}
}

func (g *Gate) startHousekeeping(ctx context.Context, p *project.Project) (wait func()) {
	done := parallel.Start(func() (struct{}, error) {
		debuglog.Ignore(blobs.Open(p.Repo.Admin, p.Config.Gate.StoreLimit).Shrink(ctx), "apply gate.store_limit")
		if g.Housekeeping != nil {
			g.Housekeeping(ctx, p)
		}
		return struct{}{}, nil
	})
	return func() { _, _ = done() }
}
