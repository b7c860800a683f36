package gatecmd

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/worktree/setback"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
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

// flagsOfHead are what the owner will be shown of the commit. Where they follow
// from two commits alone, a current receipt need not ask Git for them again.
func flagsOfHead(ctx context.Context, p *project.Project) (flags []review.Flag, err error) {
	head := p.Repo.Head.Commit
	trunk, err := p.Trunk(ctx)
	if err != nil || head == "" || trunk.Tip == "" || trunk.Tip == head {
		return nil, err
	}
	commits := digests.StampOf([]byte(suite.Version() + string(trunk.Tip+head)))
	flags = digests.RememberIf(p.Repo.Memo, "flags of "+p.Repo.Admin.Worktree, []digests.Stamp{commits}, func() (found []review.Flag, _ bool) {
		var isStacked bool
		found, isStacked, err = findFlags(ctx, p, trunk.Tip, head)
		// Another task may be dropped, and a shallow history deepened, while both commits stay.
		return found, !isStacked && !p.Repo.IsShallow()
	})
	return flags, err
}

// findFlags also says whether head holds the commits of other tasks.
func findFlags(ctx context.Context, p *project.Project, trunk, head git.ID) (_ []review.Flag, isStacked bool, _ error) {
	rules, err := review.RulesAt(ctx, p, trunk)
	if err != nil || rules.CannotHaveFlags(ctx, head, p.Config) {
		return nil, false, err
	}
	base, err := p.Repo.MergeBase(ctx, trunk, head)
	if err != nil || base == "" || base == head {
		return nil, false, err
	}
	if base != trunk || tasks.HasParent(p.Repo.Admin) {
		return flagsOfLanding(ctx, p, rules, head)
	}
	flags, err := rules.Flags(ctx, []review.Change{{Span: git.Span{From: base, To: head}, Receipt: receipt.Read(p.Repo.Admin, adminstate.GateReceipt)}})
	if err != nil {
		return nil, false, err
	}
	return flags[0], false, nil
}

// flagsOfLanding are those that accept would find, in the merge and in the tasks that head carries.
func flagsOfLanding(ctx context.Context, p *project.Project, rules *review.Rules, head git.ID) (_ []review.Flag, isStacked bool, _ error) {
	fleet, err := tasks.List(ctx, p)
	if err != nil {
		return nil, false, err
	}
	here := fleet.Here()
	here.Commit = head
	works, err := fleet.CompareWithTrunk(ctx, []git.Worktree{here})
	if err != nil {
		return nil, false, err
	}
	found, err := rules.InspectFleet(ctx, works)
	return found[works[0]].All, !works[0].StandsAlone(), err
}

// runAndFlag finds the flags beside the gate, where they cost no time. They decide
// nothing here, so a failure to find them fails nothing.
func runAndFlag(ctx context.Context, g *gate.Gate, p *project.Project, request gate.Request) (*gate.Report, error) {
	wait := parallel.Start(func() ([]review.Flag, error) { return flagsOfHead(ctx, p) })
	report, err := g.Run(ctx, p, request)
	flags, notFound := wait()
	if err == nil && report.Data.Commit == p.Repo.Head.Commit {
		addFlags(report, flags)
	}
	// Only a receipt says that the config which was read is the commit's.
	if notFound == nil && report.Receipt != nil && report.Receipt.Commit == p.Repo.Head.Commit && !request.DryRun {
		p.Repo.Memo.Save()
	}
	return report, err
}

func addFlags(report *gate.Report, flags []review.Flag) {
	data := flagged{report.Data, result.List(flags)}
	report.Result.Data = data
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
