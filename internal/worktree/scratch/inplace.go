package scratch

import (
	"context"
	"time"

	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// checkPushed is Check, but for a commit that p's worktree holds exactly. That
// one is gated where it is, with the installs that are there, and gets its receipt.
func (g *Gate) checkPushed(ctx context.Context, p *project.Project, commit git.ID, request gate.Request) (*gate.Report, error) {
	if request.DryRun || p.Repo.Root == "" || p.Repo.Head.Commit != commit || p.Repo.NeedNoOperation() != nil {
		return g.Check(ctx, p, commit, request)
	}
	if err := worktree.NeedSubmoduleCommits(ctx, p.Repo, commit); err != nil {
		return gate.NewReport(), err
	}
	// A receipt outlasts the stored passes, and answers wherever it was earned.
	if len(receipt.For(p.Repo, adminstate.GateReceipt, commit)) > 0 {
		if report, answered, err := g.gate.Replay(ctx, p, commit, request); answered && err == nil {
			return report, nil
		}
	}
	here, err := p.Reload(ctx)
	if err != nil {
		return g.Check(ctx, p, commit, request)
	}
	if tree, err := snapshot.Scan(ctx, here.Repo); err != nil || !tree.IsExact() || tree.Head.Commit != commit {
		return g.Check(ctx, p, commit, request)
	}
	request.Asked = time.Now()
	inPlace, err := g.runIn(ctx, here, commit, request)
	if state := inPlace.Data.Receipt; err != nil && (state == nil || state.Reason != receipt.ForeignInstall) {
		return inPlace, err
	}
	// That receipt answers at once, unless it rests on something that a fresh checkout lacks.
	request.Rerun = false
	if err == nil && g.gate.HoldsWhenFresh(ctx, here, commit, request) {
		return inPlace, nil
	}
	fresh, err := g.Check(ctx, here, commit, request)
	return carryOver(inPlace, fresh), err
}
