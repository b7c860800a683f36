// Command git-discern-accept lands branches that pass the gate on the trunk.
package main

import (
	"context"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/landing"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

func main() {
	var request landing.Request
	cli.Main("accept", cli.Command{
		Verb: "accept", Args: "[NAME…]", MaxArgs: cli.Any, CompleteArgs: project.WorktreeNames,
		Summary: "Land branches that pass the gate on the trunk",
		Description: "Land this worktree's branch, or the named ones, on the local trunk. The trunk only ever moves to a commit whose " +
			"exact content passed the gate: a branch with a current receipt lands at once, and otherwise its merge is gated in a scratch worktree. " +
			"The worktree, its resources and its branch are then removed, unless something would be lost. Nothing is pushed.\n" +
			"Several branches are merged and gated as one. On red, the batch is halved until the culprits are found, and the rest land.",
		Flags: []cli.Flag{
			cli.Bool(&request.All, "all", "Land every worktree that has a current receipt and unlanded commits"),
			cli.Bool(&request.Keep, "keep", "Keep the worktrees and branches"),
			cli.Bool(&request.Squash, "squash", "Land one commit for each branch"),
			gatecmd.AllowLooser(&request.AllowLooser),
			cli.DryRun(&request.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (reply cli.Reply, err error) {
			request.Names = call.Args
			if request.All && len(call.Args) > 0 {
				return reply, cli.UsageError("accept", "give either --all or names")
			}
			p, err := project.Discover(ctx)
			if err != nil {
				return reply, err
			}
			if !request.DryRun {
				p.Repo.ShareState(ctx)
			}
			// A landing may remove the worktree in which the setup is looked for.
			reminder := setupstate.Remind(p.Repo, p.Config, nil)
			reply.Result, err = gatecmd.With("accept", call.Progress, func(g *gate.Gate) (result.Result, error) {
				r, data, err := landing.Accept(ctx, g, p, request)
				if len(data.Effects) > 0 {
					reply.Body = func(page *render.Page) { page.DryRun(data.Effects) }
				}
				return r, err
			})
			reply.Hints = append(reminder, reply.Hints...)
			return reply, err
		},
	})
}
