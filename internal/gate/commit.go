package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Recall gates a commit that need not be checked out, from receipts and stored
// results alone; p supplies the environment and toolchain. It is not answered
// if a job would have to run.
func Recall(ctx context.Context, x *executor.Executor, p *project.Project, commit git.ID, request Request) (report *Report, answered bool, err error) {
	started := time.Now()
	r := newRun(x, p, request)
	if err := r.planCommit(ctx, commit); err != nil {
		return r.Report, true, err
	}
	if r.DryRun {
		r.describePlan(ctx)
		return r.Report, true, nil
	}
	if r.plan.HasToRun() {
		return r.Report, false, nil
	}
	err = r.replayAll()
	x.Log(ctx, p, started, r.logEntry(), err)
	return r.Report, true, err
}

func (r *run) planCommit(ctx context.Context, commit git.ID) error {
	survey, err := plan.InspectCommit(ctx, r.project, commit, r.Base)
	if err != nil {
		return err
	}
	if err := needJobs(ctx, r.project, r.Goal, survey.Config); err != nil {
		return err
	}
	if err := r.begin(ctx, survey); err != nil {
		return err
	}
	// A receipt speaks for its commit wherever it lies, cache = false jobs included.
	for _, holding := range receipt.For(r.project.Repo, adminstate.GateReceipt, commit) {
		if !r.Rerun && survey.WhyNotCovering(holding.Receipt, survey.Config.Jobs) == "" {
			r.options.Vouching = holding.Receipt
		}
	}
	return r.makePlan(ctx)
}

func (r *run) replayAll() error {
	r.announce()
	for _, node := range r.plan.Nodes {
		if node.Action == plan.Replay {
			r.finish(r.replay(node))
			_ = store.Open(r.project.Repo.Admin).Used(node.Key)
		}
	}
	r.skipTheRest()
	if r.firstRed != nil {
		return r.failure()
	}
	if r.IsWholeGate() {
		r.Receipt = r.newReceipt()
		r.Hints = append(r.Hints, disclosures(r.Receipt)...)
	}
	r.MarkVerified()
	return nil
}

// MarkVerified words the green report of a commit that is not checked out.
func (r *Report) MarkVerified() {
	r.Message = fmt.Sprintf("Green: %s passes.", r.Data.Commit.Short())
	r.NextAction = ""
	if r.Receipt != nil {
		r.Data.Receipt = &ReceiptState{Status: Verified, Commit: r.Receipt.Commit}
	}
}
