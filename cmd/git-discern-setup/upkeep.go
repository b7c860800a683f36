package main

import (
	"context"

	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup"
)

func refresh() cli.Command {
	var dryRun bool
	return cli.Command{
		Verb: "refresh", Summary: "Compile the guidance into the agent hosts' files",
		Description: "Write the built-in instructions and the guidance into a marked block of AGENTS.md, merge the SessionStart hook " +
			"and the MCP server into each host's settings, and write the agent profiles. " +
			"Everything of yours stays as it is, and a file that cannot be parsed is refused.",
		Flags: []cli.Flag{cli.DryRun(&dryRun)},
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			p, err := project.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			return replyWithPlan(setup.Refresh(ctx, p, dryRun))
		},
	}
}

func uninstall() cli.Command {
	var dryRun, force bool
	return cli.Command{
		Verb: "uninstall", Summary: "Remove the state, the hooks and the agents' files",
		Description: "Remove the discern folder from every admin directory of the repository, the Git hooks, and what was put in this " +
			"worktree's host files. The config, the map, the guidance, the worktrees and the notes stay.\n" +
			"It refuses while a run or a landing is under way, and while a worktree's resource has not been destroyed.",
		Flags: []cli.Flag{
			cli.Bool(&force, "force", "Also delete the files that were saved from removed worktrees"), cli.DryRun(&dryRun),
		},
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			repo, err := git.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			return replyWithPlan(setup.Uninstall(ctx, repo, dryRun, force))
		},
	}
}
