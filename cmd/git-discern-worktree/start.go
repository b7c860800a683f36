package main

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/worktree"
)

type startData struct {
	*worktree.Started
	*planned
}

func start() cli.Command {
	c := &change{verb: "start", open: project.Discover}
	var from string
	return cli.Command{
		Verb: c.verb, Args: "[NAME]", MaxArgs: 1, PrintsValue: true, Summary: "Start a task in a worktree of its own",
		Description: "Make the branch agent/NAME from the trunk, in a new worktree beside the repository, and ready it: " +
			"submodules, the files that .worktreeinclude selects, resources, and the setup commands.\n" +
			`Only the path goes to stdout, so this works: cd "$(git discern start NAME)"`,
		Flags: []cli.Flag{cli.String(&from, "from", "REF", "Start from REF, not the trunk").Completing(project.BranchNames), cli.DryRun(&c.DryRun)},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			var started *worktree.Started
			reply, err := c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) (err error) {
				m.Result.Hints = setupstate.Remind(p.Repo, p.Config, m.Result.Hints)
				if started, err = m.Start(ctx, p, firstArg(call), from); started != nil {
					m.Result.Data = startData{started, &c.planned}
					m.Result.Message = fmt.Sprintf("Started %s from %s, with port %d.", started.Branch, started.From.Short(), started.Port)
					m.Result.NextAction = "cd " + text.ShellQuote(started.Path)
				}
				return err
			})
			if err == nil && !c.DryRun {
				reply.Value = started.Path
			}
			return reply, err
		},
	}
}
