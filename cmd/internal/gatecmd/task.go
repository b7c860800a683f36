package gatecmd

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree/setback"
)

// noteOutcome lets status tell a commit that failed from one that has not been tried.
func noteOutcome(p *project.Project, request gate.Request, report *gate.Report, err error) {
	if request.DryRun || !report.OnCommit {
		return
	}
	admin, commit, verb := p.Repo.Admin, report.Data.Commit, string(request.Command)
	last := setback.Of(admin, commit)
	switch {
	case last.IsRejection() && last.Base != report.Data.Base:
		// The merge with the trunk failed, and this run did not try that.
	case result.Is(err, result.GateFailed, result.LimitLoosened, result.StaleFiles):
		setback.New(commit, report.Data.Base, verb, result.AsFailure(err), report.Diagnostics).Save(admin)
	case err != nil || last == nil || !report.Data.GateRan:
	case request.IsWholeGate() || last.Verb == verb && len(request.Only) == 0 && verb != "done":
		setback.Forget(admin)
	}
}

// flagged is the `data` of done.
type flagged struct {
	*gate.Data
	Flags []review.Flag `json:"flags"`
}

// addFlags tells what the owner will be shown of a branch that passed. The flags
// decide nothing here, so a failure to find them fails nothing.
func addFlags(ctx context.Context, p *project.Project, report *gate.Report) {
	data := flagged{report.Data, []review.Flag{}}
	defer func() { report.Result.Data = data }()
	span := git.Span{From: report.Data.Base, To: report.Data.Commit}
	if span.From == "" || span.From == span.To {
		return
	}
	trunk, _ := p.Trunk(ctx)
	rules, err := review.RulesAt(ctx, p, trunk.Tip)
	if err != nil {
		return
	}
	flags, err := rules.Flags(ctx, []review.Change{{Span: span, Receipt: report.Receipt}})
	if err != nil {
		return
	}
	data.Flags = result.List(flags[0])
	for _, flag := range data.Flags {
		// The gate has its own words for changed checks and limits.
		if flag.Kind != review.Check && flag.Kind != review.Standard {
			report.Hints = append(report.Hints, "Flagged for review: "+text.Line(flag.Message))
		}
	}
}

// warnOfLoosening points a pull request's reviewer at each limit that was let go.
func warnOfLoosening(report *gate.Report) {
	names := report.Loosened
	if report.Receipt != nil {
		names = report.Receipt.AllowLooser
	}
	for _, name := range names {
		step := config.StandardJob.StepName(name)
		report.Warnings = append(report.Warnings, result.Diagnostic{
			Tool: step, Path: config.FileName, Message: step + " is loosened, and the gate was told to allow that. Merge it only if you agree.",
		})
	}
}
