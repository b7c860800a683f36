// Package scratch gates commits that are not checked out.
package scratch

import (
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/worktree"
)

// A Gate checks any number of commits in one scratch worktree, which it makes
// only if a job has to run.
type Gate struct {
	keeper  worktree.Keeper
	caller  *project.Project
	scratch *worktree.Scratch
}

// New starts a Gate. Close it when done.
func New(x *executor.Executor, caller *project.Project) *Gate {
	return &Gate{keeper: worktree.Keeper{Executor: x}, caller: caller}
}

// Close removes the scratch worktree, and returns what there is to say of it.
func (g *Gate) Close(ctx context.Context) (hints []string) {
	if g.scratch != nil {
		g.scratch.Close(ctx)
		g.scratch = nil
	}
	return g.keeper.Result.Hints
}

// Check passes only if exactly commit's content does, by its own config. Stored
// results answer first, with the toolchain of the worktree from. Without an
// error or a dry run, the report has a receipt.
func (g *Gate) Check(ctx context.Context, from *project.Project, commit git.ID, request gate.Request) (*gate.Report, error) {
	report, answered, err := gate.Recall(ctx, g.keeper.Executor, from, commit, request)
	if !answered {
		// A commit's own config could name another trunk, and so another base.
		request.Base = report.Data.Base
		report, err = g.run(ctx, commit, request, report)
	}
	again := "git discern done --rev " + commit.Short()
	for i := range report.Diagnostics {
		if diagnostic := &report.Diagnostics[i]; diagnostic.ReproduceCmd != "" {
			diagnostic.ReproduceCmd = again // The scratch worktree will be gone.
		}
	}
	if result.Is(err, result.GateFailed, result.LifecycleFailed, result.InvalidConfig) {
		failure := result.AsFailure(err)
		for i := range failure.Diagnostics {
			failure.Diagnostics[i].ReproduceCmd = again
		}
		failure.Message = "in " + commit.Short() + ", " + failure.Message
		return report, failure.Next("Fix it in a new commit on that branch, and check that with: git discern done")
	}
	return report, err
}

func (g *Gate) run(ctx context.Context, commit git.ID, request gate.Request, recalled *gate.Report) (*gate.Report, error) {
	if g.scratch == nil {
		var err error
		if g.scratch, err = g.keeper.NewScratch(ctx, g.caller, commit); err != nil {
			g.Close(ctx)
			return recalled, err
		}
	}
	g.keeper.Result.Steps = nil
	p, err := g.scratch.Hold(ctx, commit)
	if err != nil {
		recalled.Steps = g.keeper.Result.Steps
		return recalled, err
	}
	report, err := gate.Run(ctx, g.keeper.Executor, p, request)
	switch {
	case err != nil:
		return report, err
	case report.Data.Receipt != nil && report.Data.Receipt.Status == gate.RecordFailed:
		// That is the disk's fault, so no branch is rejected for it.
		return report, result.Fail(result.IOError, "%s", report.Message).Next("Mend what stopped that write, then run the command again.")
	case report.Receipt == nil || report.Receipt.Commit != commit:
		return report, result.Fail(result.NoReceipt, "%s did not pass as it is: %s", commit.Short(), strings.TrimPrefix(report.Message, "Green, but ")).
			Next("%s", report.NextAction)
	}
	report.MarkVerified()
	return report, nil
}

// Rev is `done --rev`.
func Rev(rev string) func(context.Context, *executor.Executor, *project.Project, gate.Request) (*gate.Report, error) {
	return func(ctx context.Context, x *executor.Executor, p *project.Project, request gate.Request) (*gate.Report, error) {
		commit, err := p.Repo.ResolveTyped(ctx, rev)
		if err != nil {
			return gate.NewReport(), err
		}
		g := New(x, p)
		report, err := g.Check(ctx, p, commit, request)
		report.Hints = append(report.Hints, g.Close(ctx)...)
		return report, err
	}
}
