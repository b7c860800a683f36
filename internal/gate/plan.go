package gate

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// newRun does all that can still fail before a job starts. The results of
// known, which are receipts of this very commit, count as stored.
func (g *Gate) newRun(
	ctx context.Context, c *view.Checkout, request Request, known []*receipt.Receipt, report *Report,
) (r *run, err error) {
	r = &run{
		Gate: g, request: request, report: report, progress: g.Executor.Progress, review: &weakening.Review{},
		history: store.ReadHistory(c.Project.Repo.Admin), start: c, outcomes: map[*graph.Node]*Outcome{},
	}
	r.cost = c.ScanTook
	if request.guardsStandards() {
		if r.review, err = plan.Review(ctx, c); err != nil {
			return nil, err
		}
		report.Data.GateChanges = result.List(r.review.GateChanges)
		report.hint(r.review.Hints...)
		if err := checkLoosening(ctx, c, r.review, request, report); err != nil {
			report.Data.FailedStage = string(config.Standards)
			return nil, err
		}
	}
	options := request.planOptions()
	options.Receipts = known
	if r.plan, err = plan.Make(ctx, c, store.Open(c.Project.Repo.Admin), options); err != nil {
		return nil, err
	}
	report.hint(r.plan.Hints()...)
	r.predict()
	r.askTeam(ctx)
	return r, nil
}

func refuseLoosening(review *weakening.Review, allowed []string, base git.ID) error {
	var problems []string
	var diagnostics []result.Diagnostic
	for _, loosened := range review.Loosened {
		step := config.StandardJob.StepName(loosened.Name)
		if !slices.Contains(allowed, loosened.Name) && !slices.Contains(allowed, step) {
			problems = append(problems, step+" "+loosened.How)
			diagnostics = append(diagnostics, result.Diagnostic{Tool: step, Message: step + " " + loosened.How, Path: config.FileName})
		}
	}
	if problems == nil {
		return nil
	}
	return result.Fail(result.LimitLoosened, "a standard may only get better, but %s", text.Names(problems)).With(diagnostics...).
		Next("Put it back as the base has it: git diff %s -- %s. Loosening one is for the project's owner to decide.", base.Short(), config.FileName)
}
