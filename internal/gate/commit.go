package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Replay gates a commit that need not be checked out, from receipts and stored
// passes alone; p supplies the environment and toolchain. It is not answered
// if a job would have to run, or if a fresh checkout might get another install.
func (g *Gate) Replay(ctx context.Context, p *project.Project, commit git.ID, request Request) (report *Report, answered bool, err error) {
	started := time.Now()
	report, request.Asked = NewReport(), cmp.Or(request.Asked, started)
	planned, err := g.planCommit(ctx, p, commit, request, report)
	switch {
	case err != nil:
		return report, true, err
	case request.DryRun:
		report.describePlan(planned.Explain(ctx, planned.Snapshot.Cache.History()))
		return report, true, nil
	case !isAnswered(planned):
		return report, false, nil
	}

	announce(g.Executor.Progress, planned, cache.History{})
	outcomes := newOutcomes(planned, g.Executor.Progress)
	for _, node := range planned.Nodes {
		if node.Action == plan.Replay {
			outcomes.add(replay(node))
			_ = planned.Snapshot.Cache.Touch(node.Key)
		}
	}
	outcomes.skipTheRest()
	verdict := Verdict{Local: map[config.JobID]local.Seen{}}
	verdict.findLocalFiles(outcomes, planned.Snapshot)
	outcomes.traceSharedOutputs()
	report.addOutcomes(outcomes)
	report.addLogEntry(outcomes, verdict)
	if failure, stage := failureOf(outcomes, request); failure != nil {
		report.Data.FailedStage, err = stage, failure
	} else {
		report.Receipt = newReceipt(outcomes, verdict)
		report.hint(disclosures(report.Receipt)...)
		report.MarkVerified()
	}
	g.Executor.Log(ctx, p, started, *report.logEntry, err)
	return report, true, err
}

// HoldsWhenFresh reports whether what has just passed in p's worktree also
// answers for a fresh checkout of the commit. It prints and logs nothing.
func (g *Gate) HoldsWhenFresh(ctx context.Context, p *project.Project, commit git.ID, request Request) bool {
	planned, err := g.planCommit(ctx, p, commit, request, NewReport())
	return err == nil && isAnswered(planned)
}

func isAnswered(planned *plan.Plan) bool {
	return !planned.HasToRun() && planned.Snapshot.InstallIsFresh()
}

func (g *Gate) planCommit(ctx context.Context, p *project.Project, commit git.ID, request Request, report *Report) (*plan.Plan, error) {
	s, err := plan.ScanCommit(ctx, p, commit, request.Base)
	if err != nil {
		return nil, err
	}
	if err := request.NeedJobs(ctx, p, s.Config); err != nil {
		return nil, err
	}
	if err := g.checkSnapshot(ctx, s, request, report); err != nil {
		return nil, err
	}
	var known *receipt.Receipt
	// A receipt speaks for its commit wherever it lies, and outlasts the cache.
	for _, stored := range receipt.For(p.Repo, adminstate.GateReceipt, commit) {
		if stored.WhyNotCovering(s.Subject(s.Config.GateJobs())) == "" {
			known = stored.Receipt
		}
	}
	return g.makePlan(ctx, s, request, known, report)
}
