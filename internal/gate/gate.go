// Package gate runs a project's jobs, and records what they showed. A run is a
// pipeline of values, and each step has a file of its name:
//
//	Project ─scan→ Snapshot ─plan→ Plan ─execute→ Outcomes ─judge→ Verdict ─record→ Receipt, passes
package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/shared"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/executor"
)

// A Gate may serve several worktrees of one repository.
type Gate struct {
	Executor *executor.Executor
	// Precheck may refuse a snapshot before the whole gate looks at any receipt or job.
	Precheck func(*plan.Snapshot) (hint string, err error)
	// Ensure runs repository.ensure in a worktree whose install is stale, and returns its steps.
	Ensure func(context.Context, *project.Project) ([]result.Step, error)
	// Housekeeping is done beside the jobs, where it costs no time.
	Housekeeping func(context.Context, *project.Project)

	shared shared.Client
	// Observer may be nil.
	Observer Observer
}

// Run runs the gate, or a part of it, in p's worktree. The report is never nil.
func (g *Gate) Run(ctx context.Context, p *project.Project, request Request) (*Report, error) {
	started, report := time.Now(), NewReport()
	request.Asked = cmp.Or(request.Asked, started)
	err := g.run(ctx, p, request, report)
	if errors.Is(err, errEditedInPlace) {
		g.Executor.Progress.Note("A file was written meanwhile, so the jobs run again, on a copy of what is staged.")
		request.needsCopy = true
		err = g.run(ctx, p, request, report)
	}
	report.Steps = append(report.installSteps, report.Steps...)
	if report.logEntry != nil && !request.DryRun && ctx.Err() == nil && !result.Is(err, result.WriteAccess) {
		g.Executor.Log(ctx, p, started, *report.logEntry, err)
	}
	report.hint(p.Config.Hints...)
	return report, err
}

func (g *Gate) run(ctx context.Context, p *project.Project, request Request, report *Report) error {
	start, unlock, err := g.scanAndLock(ctx, p, request, report)
	defer unlock()
	if err != nil {
		return err
	}
	if !request.DryRun {
		defer start.snapshot.Digests.Save()
	}
	if start.current != nil {
		report.answerFrom(start.current)
		return nil
	}

	store := start.snapshot.Cache
	planned, err := g.makePlan(ctx, start.snapshot, request, nil, report)
	if err != nil {
		return err
	}
	history := store.History()
	if request.DryRun {
		report.describePlan(planned.Explain(ctx, history))
		return nil
	}

	var at site
	defer at.close()
	if planned, err = at.place(ctx, planned, request); err != nil {
		return err
	}
	defer g.startHousekeeping(ctx, p)()
	outcomes, err := g.execute(ctx, &at, planned, request, history)
	defer outcomes.stopWatching()
	report.Data.GateRan = true
	report.addOutcomes(outcomes)
	report.hint(outcomes.outputHints()...)
	report.InstallAdvice = adviseInstall(outcomes, request, report.Diagnostics)
	report.hint(report.InstallAdvice, adviseInstalledProgram(outcomes))
	defer outcomes.settleRestored()
	// A failure stands even if the run is interrupted after it, unless being watched may have caused it.
	if g.Observer == nil {
		report.hint(revoke(context.WithoutCancel(ctx), outcomes, request)...)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}

	verdict, err := judge(ctx, outcomes, request)
	if err == nil {
		err = at.settle(ctx, outcomes, verdict, request, report)
	}
	if err != nil {
		return err
	}
	if g.Observer != nil {
		return g.endObserved(outcomes, verdict, report)
	}
	report.addLogEntry(outcomes, verdict)
	report.hint(verdict.Hints...)

	// The passes are stored while the receipt waits for the disk.
	return parallel.All(
		func() error { return conclude(outcomes, verdict, request, start.authority, report) },
		func() error {
			storePasses(outcomes, verdict, store, history)
			return nil
		},
	)
}

func (g *Gate) startHousekeeping(ctx context.Context, p *project.Project) (wait func()) {
	if g.Housekeeping == nil {
		return func() {}
	}
	done := parallel.Start(func() (struct{}, error) {
		g.Housekeeping(ctx, p)
		return struct{}{}, nil
	})
	return func() { _, _ = done() }
}
