package gate

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// makePlan does all that can still fail before a job starts. The passes of
// known, a receipt of this very commit, count as stored. It may be nil.
func (g *Gate) makePlan(ctx context.Context, s *plan.Snapshot, request Request, known *receipt.Receipt, report *Report) (planned *plan.Plan, err error) {
	options := plan.Options{
		Goal: request.Goal, Asked: request.Asked, DryRun: request.DryRun, Review: &weakening.Review{},
		Cache: s.Cache, FilePasses: s.Cache, Team: g.team(s, request, report), Receipt: known,
	}
	if request.guardsStandards() {
		if options.Review, err = s.Review(ctx); err != nil {
			return nil, err
		}
		report.Data.GateChanges = result.List(options.Review.GateChanges)
		report.hint(options.Review.Hints...)
		if err := checkLoosening(ctx, s, options.Review, request, report); err != nil {
			report.Data.FailedStage = string(config.Standards)
			return nil, err
		}
	}
	if planned, err = plan.Make(ctx, s, options); err != nil {
		return nil, err
	}
	report.hint(planned.Hints()...)
	report.hint(planned.TeamHint)
	return planned, nil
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
