// Command git-discern-worktree makes, readies, updates and removes worktrees.
package main

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/executor"
	"github.com/git-discern/git-discern/internal/worktree"
)

func main() {
	cli.Main("worktree", start(), update(), ensure(), env(), path(), drop(), prune(), saved())
}

// planned is in the `data` of every command that changes something.
type planned struct {
	DryRun  bool     `json:"dry_run,omitempty"`
	Effects []string `json:"effects"`
	// Saved has what a removal would have lost.
	Saved []worktree.Saved `json:"saved,omitempty"`
}

// A change is one of those commands.
type change struct {
	verb string
	open func(context.Context) (*project.Project, error)
	planned
}

// serve calls do, which words its success in the manager's result.
func (c *change) serve(ctx context.Context, call cli.Call, do func(*worktree.Manager, *project.Project) error) (reply cli.Reply, err error) {
	p, err := c.open(ctx)
	if err != nil {
		return reply, err
	}
	if !c.DryRun {
		p.Repo.ShareState(ctx)
	}
	reply.Result, err = executor.With(c.verb, call.Progress, func(x *executor.Executor) (result.Result, error) {
		manager := &worktree.Manager{Executor: x, DryRun: c.DryRun}
		err := do(manager, p)
		c.Effects, c.Saved = result.List(manager.Effects), manager.Saved
		return manager.Result, err
	})
	if c.DryRun && err == nil {
		reply.Message, reply.NextAction = "Dry run: nothing was changed.", ""
		reply.Body = func(page *render.Page) { page.DryRun(c.Effects) }
		if len(c.Effects) == 0 {
			reply.Message = "Dry run: there is nothing to change."
		}
	}
	return reply, err
}

func firstArg(call cli.Call) string {
	if len(call.Args) == 0 {
		return ""
	}
	return call.Args[0]
}
