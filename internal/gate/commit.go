package gate

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Replay gates a commit that need not be checked out, from receipts and stored results alone; p supplies the
// environment and the tools. It is not answered if a job would have to run, or if a fresh checkout
// might get an install that nobody has seen.
func (g *Gate) Replay(
	ctx context.Context, p *project.Project, commit git.ID, request Request,
) (report *Report, answered bool, err error) {
	started := time.Now()
	report, request.Asked = NewReport(), cmp.Or(request.Asked, started)
	r, isReady, err := g.runOfCommit(ctx, p, commit, request, report)
	switch {
	case err != nil:
		return report, true, err
	case request.DryRun:
		report.describePlan(r.forecast.Explain(ctx))
		return report, true, nil
	case !isReady || r.forecast.HasToRun():
		return report, false, nil
	}
	defer r.start.Digests.Save()

	r.announce()
	r.replayWhatIsSure(ctx)
	r.skipTheRest()
	report.addOutcomes(r)
	report.addLogEntry(r)
	if failure, stage := r.failure(); failure != nil {
		report.Data.FailedStage, err = stage, failure
	} else if request.IsWholeGate() {
		report.Receipt = r.newReceipt(Verdict{})
		report.hint(disclosures(report.Receipt)...)
	}
	if err == nil {
		report.MarkVerified()
	}
	g.Executor.Log(ctx, p, started, *report.logEntry, err)
	return report, true, err
}

// HoldsWhenFresh reports whether what has just passed in p's worktree also
// answers for a fresh checkout of the commit. It prints and logs nothing.
func (g *Gate) HoldsWhenFresh(ctx context.Context, p *project.Project, commit git.ID, request Request) bool {
	r, isReady, err := g.runOfCommit(ctx, p, commit, request, NewReport())
	if err != nil {
		return false
	}
	return isReady && !r.forecast.HasToRun()
}

// runOfCommit also says whether it is known what a fresh checkout of the commit would have.
func (g *Gate) runOfCommit(
	ctx context.Context, p *project.Project, commit git.ID, request Request, report *Report,
) (r *run, isReady bool, err error) {
	c, err := view.ScanCommit(ctx, p, commit, request.Base)
	if err != nil {
		return nil, false, err
	}
	if err := request.NeedJobs(ctx, p, c.Config); err != nil {
		return nil, false, err
	}
	if err := g.checkCheckout(ctx, c, request, report); err != nil {
		return nil, false, err
	}
	unknown := install.Ready(c, store.Open(p.Repo.Admin))
	slog.Debug("readied a commit", "commit", commit, "unknown", unknown)
	// A receipt speaks for its commit wherever it lies, and outlasts the store.
	var known []*receipt.Receipt
	for _, stored := range receipt.For(p.Repo, adminstate.GateReceipt, commit) {
		known = append(known, stored.Receipt)
	}
	r, err = g.newRun(ctx, c, request, known, report)
	return r, unknown == "", err
}
