package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup"
	"github.com/git-discern/git-discern/internal/setup/hosts"
)

func step() cli.Command {
	return cli.Command{
		Verb: "setup step", Args: "N", MinArgs: 1, MaxArgs: 1, Summary: "Print one step of the brief",
		Description: "Print step N of the brief that `git discern setup` prints whole. It keeps no progress and writes nothing.",
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			p, err := project.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			if p.Config.Detected {
				p.Config.Project.Agents = hosts.Default()
			}
			steps := setup.Steps(p.Repo.Dir(), p.Config)
			number, err := strconv.Atoi(call.Args[0])
			if err != nil || number < 1 || number > len(steps) {
				return cli.Reply{}, cli.UsageError("setup step", "expected a step from 1 to %d, not %q", len(steps), call.Args[0])
			}
			shown := result.Result{Message: steps[number-1].Title, Data: steps[number-1], NextAction: "Carry it out, then run: git discern setup done"}
			if p.Config.Detected {
				shown.NextAction = "Setup was not started. Run: git discern setup"
			} else if number < len(steps) {
				shown.NextAction = fmt.Sprintf("Carry it out, then run: git discern setup step %d", number+1)
			}
			return cli.Reply{Result: shown, Bare: true, Advises: true, Body: func(page *render.Page) {
				page.Printf("%s\n", steps[number-1])
			}}, nil
		},
	}
}

func done() cli.Command {
	var dryRun bool
	return cli.Command{
		Verb: "setup done", Summary: "Check the steps, run the gate, and finish setup",
		Description: "Refuse while a page is still a skeleton, has nothing written in it, or no job is wired. " +
			"Then refresh the host files and run the gate. On green, set meta.bootstrapped in discern.toml.",
		Flags: []cli.Flag{cli.DryRun(&dryRun)},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			p, err := project.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			var report setup.Report
			report.Result, err = gatecmd.With("setup done", call.Progress, func(g *gate.Gate) (result.Result, error) {
				report, err = setup.Finish(ctx, g, p, dryRun)
				return report.Result, err
			})
			return replyWithPlan(report, err)
		},
	}
}
