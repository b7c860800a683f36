package landing

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/scratch"
)

// A checker gates the commits that the trunk might move to.
type checker struct {
	trunk   *trunk
	gate    *gate.Gate
	scratch *scratch.Gate
	request gate.Request
	report  *report
}

func newChecker(g *gate.Gate, t *trunk, allowLooser []string, offline bool) checker {
	return checker{
		trunk: t, gate: g, scratch: scratch.New(g, t.project), report: t.report,
		request: gate.Request{
			Goal: graph.Goal{Command: graph.Done}, AllowLooser: allowLooser, DryRun: t.dryRun, Offline: offline,
		},
	}
}

func (c checker) requestOn(base git.ID) gate.Request {
	c.request.Base = base
	return c.request
}

func (c checker) close(ctx context.Context) {
	c.report.Hints = append(c.report.Hints, c.scratch.Close(ctx)...)
}

// judge gates a commit against the trunk. A failure is the commit's own fault,
// where an error is not.
func (c checker) judge(ctx context.Context, from *project.Project, commit git.ID) (*receipt.Receipt, *result.Failure, error) {
	report, err := c.scratch.Check(ctx, from, commit, c.requestOn(c.trunk.tip))
	c.report.Steps = append(c.report.Steps, report.Steps...)
	if advice := report.InstallAdvice; advice != "" {
		c.report.hint(advice)
	}
	if slices.ContainsFunc(report.Steps, func(step result.Step) bool { return step.Outcome == result.OK || step.Outcome.Red() }) {
		c.report.data.Gates++
		c.report.data.GateRan = true
	}
	if result.Is(err, result.GateFailed, result.NoReceipt, result.LimitLoosened, result.InvalidConfig, result.NoJobs, result.StaleFiles, result.LifecycleFailed) {
		return nil, result.AsFailure(err).With(report.Diagnostics...), nil
	}
	return report.Receipt, nil, err
}

// preview says what would have to run for the trunk to make a step between commits of view.
func (c checker) preview(ctx context.Context, view *git.Repo, from *project.Project, step git.Span) (summaries []string, err error) {
	if _, err := c.trunk.inspectCheckouts(ctx, view, &move{Old: c.trunk.tip, New: step.To}); err != nil {
		return nil, err
	}
	from, err = project.Load(ctx, from.Repo.Sharing(view))
	if from == nil {
		return nil, err
	}
	report, _, err := c.gate.Replay(ctx, from, step.To, c.requestOn(step.From))
	if err != nil {
		return nil, err
	}
	var toRun []string
	for _, job := range report.Data.Plan {
		if job.Action == plan.Run {
			toRun = append(toRun, job.Name)
		}
	}
	if len(toRun) > 0 {
		summaries = append(summaries, "run "+text.Names(toRun)+" in a scratch worktree")
	} else if !c.gate.HoldsWhenFresh(ctx, from, step.To, c.requestOn(step.From)) {
		summaries = append(summaries, "set up a scratch worktree, and run the gate there unless it gets the same install")
	}
	return summaries, nil
}
