// Package scratch gates commits that are not checked out.
package scratch

import (
	"context"
	"errors"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/worktree"
)

// A Gate checks any number of commits, each in a new scratch worktree, which it
// makes only if stored results cannot answer.
type Gate struct {
	gate    *gate.Gate
	manager worktree.Manager
	caller  *project.Project
	scratch *worktree.Scratch
}

// New starts a Gate. Close it when done.
func New(g *gate.Gate, caller *project.Project) *Gate {
	return &Gate{gate: g, manager: worktree.Manager{Executor: g.Executor}, caller: caller}
}

// Close removes the scratch worktree, and returns what there is to say of it.
func (g *Gate) Close(ctx context.Context) (hints []string) {
	if g.scratch != nil {
		g.scratch.Close(ctx)
		g.scratch = nil
	}
	return g.manager.Result.Hints
}

// Check passes only if exactly commit's content does, by its own config. Stored
// results answer first, with the toolchain of the worktree from. Without an
// error or a dry run, the report has a receipt.
func (g *Gate) Check(ctx context.Context, from *project.Project, commit git.ID, request gate.Request) (*gate.Report, error) {
	if err := worktree.NeedSubmoduleCommits(ctx, from.Repo, commit); err != nil {
		return gate.NewReport(), err
	}
	report, answered, err := g.gate.Replay(ctx, from, commit, request)
	if !answered {
		// A commit's own config could name another trunk, and so another base.
		request.Base = report.Data.Base
		report, err = g.run(ctx, commit, request, report)
	}
	// Each setup step that could not be watched is known as such from then on.
	const mostSteps = 8
	for tries := 0; errors.Is(err, trace.ErrUnfaithful) && tries < mostSteps; tries++ {
		report, err = g.run(ctx, commit, request, report)
	}
	again := "git discern done --rev " + commit.Short()
	for i := range report.Diagnostics {
		if diagnostic := &report.Diagnostics[i]; diagnostic.ReproduceCmd != "" {
			diagnostic.ReproduceCmd = again // The scratch worktree will be gone.
		}
	}
	if result.Is(err, result.GateFailed, result.LifecycleFailed, result.InvalidConfig) {
		cause := result.AsFailure(err)
		for i := range cause.Diagnostics {
			cause.Diagnostics[i].ReproduceCmd = again
		}
		return report, result.Fail(cause.Code, "in %s, %v", commit.Short(), cause).With(cause.Diagnostics...).
			Next("Fix it in a new commit on that branch, and check that with: git discern done")
	}
	return report, err
}

func (g *Gate) run(ctx context.Context, commit git.ID, request gate.Request, planned *gate.Report) (*gate.Report, error) {
	// No ignored file, install or resource of one commit may judge the next.
	g.Close(ctx)
	var err error
	if g.scratch, err = g.manager.NewScratch(ctx, g.caller, commit); err != nil {
		g.Close(ctx)
		return planned, err
	}
	g.manager.Result.Steps = nil
	p, err := g.scratch.Hold(ctx, commit)
	if err != nil {
		planned.Steps = g.manager.Result.Steps
		return planned, err
	}
	request.InFreshCheckout = true
	return g.runIn(ctx, p, commit, request)
}

// runIn runs the gate in a worktree that holds commit, and insists on a receipt.
func (g *Gate) runIn(ctx context.Context, p *project.Project, commit git.ID, request gate.Request) (*gate.Report, error) {
	report, err := g.gate.Run(ctx, p, request)
	switch state := report.Data.Receipt; {
	case err != nil:
		return report, err
	case state.Reason == receipt.JobsSkipped:
		return report, nil
	case state.Status == gate.RecordFailed:
		// That is the disk's fault, so no branch is rejected for it.
		return report, result.Fail(result.IOError, "%s passed, but there is no receipt: %s", commit.Short(), state.Why).
			Next("Mend what stopped that write, then run the command again.")
	case report.Receipt == nil:
		return report, result.Fail(result.NoReceipt, "%s did not pass as it is: there is no receipt: %s", commit.Short(), state.Why).Next("%s", state.Remedy)
	case report.Receipt.Commit != commit:
		return report, result.Fail(result.NoReceipt, "%s did not pass as it is: a setup command moved HEAD", commit.Short()).
			Next("Have the setup commands in %s leave HEAD alone.", config.FileName)
	}
	report.MarkVerified()
	return report, nil
}

// Rev is `done --rev`.
func Rev(rev string) func(context.Context, *gate.Gate, *project.Project, gate.Request) (*gate.Report, error) {
	return func(ctx context.Context, g *gate.Gate, p *project.Project, request gate.Request) (*gate.Report, error) {
		commit, err := p.Repo.ResolveTyped(ctx, rev)
		if err != nil {
			return gate.NewReport(), err
		}
		scratch := New(g, p)
		report, err := scratch.Check(ctx, p, commit, request)
		report.Hints = append(report.Hints, scratch.Close(ctx)...)
		return report, err
	}
}
