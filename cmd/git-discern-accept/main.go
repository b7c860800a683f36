// Command git-discern-accept lands branches that pass the gate on the trunk, and takes them back.
package main

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/landing"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

func main() { cli.Main("accept", accept(), undo()) }

func accept() cli.Command {
	var request landing.Request
	var strategy string
	var squash bool
	return cli.Command{
		Verb: "accept", Args: "[NAME[@COMMIT]…]", MaxArgs: cli.Any, CompleteArgs: project.WorktreeNames,
		Summary: "Land branches that pass the gate on the trunk",
		Description: "Land this worktree's branch, or the named ones, on the local trunk. The trunk only ever moves to a commit whose " +
			"exact content passed the gate: a branch with a current receipt lands at once, and otherwise its merge is gated in a scratch worktree. " +
			"The worktree, its resources and its branch are then removed, unless something would be lost. Nothing is pushed.\n" +
			"NAME@COMMIT lands the branch only if it is still at that commit. That is the owner's approval, where landing.approval asks for one.\n" +
			"Several branches are merged and gated as one, parents first. On red, the batch is halved until the culprits are found, and the rest land.",
		Flags: []cli.Flag{
			cli.Bool(&request.All, "all", "Land every worktree that has a current receipt and needs no approval"),
			cli.Bool(&request.Keep, "keep", "Keep the worktrees and branches"),
			cli.String(&strategy, "strategy", "NAME", "merge, squash or rebase, in place of landing.strategy").
				Completing(func(context.Context) []string { return config.Strategies }),
			cli.Bool(&squash, "squash", "The same as --strategy squash"),
			cli.String(&request.Wording, "message", "TEXT", "Word the squash or the merge of one branch").Abbreviated("m"),
			gatecmd.AllowLooser(&request.AllowLooser),
			gatecmd.Offline(&request.Offline),
			cli.DryRun(&request.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			request.Names, request.Strategy = call.Args, config.Strategy(strategy)
			switch {
			case request.All && len(call.Args) > 0:
				return cli.Reply{}, cli.UsageError("accept", "give either --all or names")
			case strategy != "" && !slices.Contains(config.Strategies, strategy):
				return cli.Reply{}, cli.UsageError("accept", "the strategy is merge, squash or rebase, not %q%s", strategy, text.DidYouMean(strategy, config.Strategies))
			case squash && strategy != "" && request.Strategy != config.Squash:
				return cli.Reply{}, cli.UsageError("accept", "give either --squash or --strategy %s", strategy)
			case request.Wording != "" && (request.All || len(call.Args) > 1):
				return cli.Reply{}, cli.UsageError("accept", "-m words one landing, so name one branch")
			case request.Wording != "" && strings.TrimSpace(request.Wording) == "":
				return cli.Reply{}, cli.UsageError("accept", "the message is empty")
			case squash:
				request.Strategy = config.Squash
			}
			request.Wording = strings.TrimSpace(request.Wording)
			return serve(ctx, "accept", request.DryRun, call, func(g *gate.Gate, p *project.Project) (result.Result, []string, error) {
				r, data, err := landing.Accept(ctx, g, p, request)
				return r, data.Effects, err
			})
		},
	}
}

func undo() cli.Command {
	var request landing.UndoRequest
	return cli.Command{
		Verb: "undo", Args: "[NAME]", MaxArgs: 1, Summary: "Take a landing back with a new commit",
		Description: "Take back all that the last accept landed, or the named task, with one new commit on the trunk. " +
			"That commit has to pass the gate like any other, and no history is rewritten. " +
			"Run again, it takes back the landing before that.\n" +
			"Where landing.approval asks for it, an undo that changes the gate or its rules refuses, and prints the line that approves it.",
		Flags: []cli.Flag{
			cli.String(&request.Approve, "approve", "COMMIT", "Approve the undo's flags, if the trunk is still at this commit"),
			gatecmd.AllowLooser(&request.AllowLooser),
			cli.DryRun(&request.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if len(call.Args) > 0 {
				// An unset shell variable must not quietly mean the last landing.
				if request.Name = call.Args[0]; request.Name == "" {
					return cli.Reply{}, cli.UsageError("undo", "the name is empty")
				}
			}
			return serve(ctx, "undo", request.DryRun, call, func(g *gate.Gate, p *project.Project) (result.Result, []string, error) {
				r, data, err := landing.Undo(ctx, g, p, request)
				return r, data.Effects, err
			})
		},
	}
}

// A mover moves the trunk, or in a dry run returns the effects that it would have.
type mover func(*gate.Gate, *project.Project) (r result.Result, effects []string, err error)

func serve(ctx context.Context, verb string, dryRun bool, call cli.Call, move mover) (reply cli.Reply, err error) {
	p, err := project.Discover(ctx)
	if err != nil {
		return reply, err
	}
	if !dryRun {
		p.Repo.ShareState(ctx)
	}
	// A landing may remove the worktree in which the setup is looked for.
	reminder := setupstate.Remind(p.Repo, p.Config, nil)
	reply.Result, err = gatecmd.With(verb, call.Progress, func(g *gate.Gate) (result.Result, error) {
		r, effects, err := move(g, p)
		if len(effects) > 0 {
			reply.Body = func(page *render.Page) { page.DryRun(effects) }
		} else if err != nil && r.Message != "" {
			reply.Body = func(page *render.Page) { page.Printf("%s", r.Message) }
		}
		return r, err
	})
	reply.Hints = append(reminder, reply.Hints...)
	return reply, err
}
