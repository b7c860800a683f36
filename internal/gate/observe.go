package gate

import (
	"context"

	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// An Observer watches the jobs of a run. Since that may change how they behave, such a run records nothing.
type Observer interface {
	// Around calls run with the task, which it may change. It is called from any goroutine.
	Around(node *plan.Node, task runner.Task, run func(runner.Task) runner.Report)
	// Ended gets the plan that was carried out.
	Ended(*plan.Plan)
}

func (g *Gate) runTask(ctx context.Context, node *plan.Node, task runner.Task) (report runner.Report) {
	if g.Observer == nil {
		return g.Executor.Runner.Run(ctx, task)
	}
	g.Observer.Around(node, task, func(task runner.Task) runner.Report {
		report = g.Executor.Runner.Run(ctx, task)
		return report
	})
	return report
}

func (g *Gate) endObserved(outcomes *Outcomes, verdict Verdict, report *Report) error {
	g.Observer.Ended(outcomes.Plan)
	report.logEntry = nil // Its times are not the jobs' own.
	if verdict.Failure != nil {
		return verdict.Failure
	}
	return nil
}
