package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/githooks"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

type startData struct {
	*worktree.Started
	*planned
}

func start() cli.Command {
	c := &change{verb: "start", open: project.Discover}
	var request worktree.StartRequest
	return cli.Command{
		Verb: c.verb, Args: "[NAME] [-- COMMAND…]", MaxArgs: cli.Any, PrintsValue: true, Summary: "Start a task in a worktree of its own",
		Description: "Make the branch agent/NAME from the trunk, in a new worktree beside the repository, and set it up: " +
			"submodules, the files that .worktreeinclude selects, resources, and the setup commands.\n" +
			`Only the path goes to stdout, so this goes there, or fails: dir=$(git discern start NAME) && cd "$dir"` + "\n" +
			"A command after --, such as an agent, is run in the worktree with its variables, and has the terminal and the exit status.",
		Flags: []cli.Flag{
			cli.String(&request.From, "from", "TASK|REF", "Start from a task, which becomes its parent, or from REF").Completing(project.BranchNames),
			cli.String(&request.Branch, "branch", "BRANCH", "Use this local or remote-tracking branch, and make no new one").Completing(project.BranchNames),
			cli.DryRun(&c.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			names, command := call.Args[:len(call.Args)-call.AfterDashes], call.Args[len(call.Args)-call.AfterDashes:]
			// `start -- NAME` keeps a name from being read as a flag.
			if len(call.Args) == 1 && request.Branch == "" {
				names, command = call.Args, nil
			}
			switch request.Name = strings.Join(names, ""); {
			case len(names) > 1:
				return cli.Reply{}, cli.UsageError(c.verb, "unexpected argument %q; a command to run goes after --", names[1])
			case request.From != "" && request.Branch != "":
				return cli.Reply{}, cli.UsageError(c.verb, "give either --from or --branch")
			}
			return serveStart(ctx, c, call, request, command)
		},
	}
}

func serveStart(ctx context.Context, c *change, call cli.Call, request worktree.StartRequest, command []string) (cli.Reply, error) {
	var started *worktree.Started
	reply, err := c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) (err error) {
		m.Result.Hints = setupstate.Remind(p.Repo, p.Config, m.Result.Hints)
		if started, err = m.Start(ctx, p, request); started != nil {
			m.Result.Data = startData{started, &c.planned}
			m.Result.Message = fmt.Sprintf("Started %s from %s, with port %d.", started.Branch, cmp.Or(started.Parent, started.From.Short()), started.Port)
			m.Result.NextAction = "cd " + text.ShellQuote(started.Path)
			if !c.DryRun {
				m.Result.Hints = append(m.Result.Hints, githooks.MissingIn(ctx, p.Repo, started.Path)...)
			}
		}
		if len(command) > 0 {
			m.Effects = append(m.Effects, "run "+strings.Join(command, " ")+" there")
		}
		return err
	})
	if err != nil || c.DryRun {
		return reply, err
	}
	if len(command) == 0 {
		reply.Value = started.Path
		return reply, nil
	}
	env := git.ProjectEnv().With(started.Variables...).With("PWD=" + started.Path)
	if _, found := env.LookPath(command[0], started.Path); !found {
		return reply, result.Fail(result.ToolMissing, "%s is started, but there is no program %q to run there", started.Branch, command[0]).
			Next("%s", reply.NextAction)
	}
	reply.NextAction, reply.Then = "", &proc.Command{Path: command[0], Args: command[1:], Dir: started.Path, Env: env}
	return reply, nil
}

type pathData struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
}

func path() cli.Command {
	return cli.Command{
		Verb: "worktree path", Args: "NAME", MinArgs: 1, MaxArgs: 1, CompleteArgs: project.WorktreeNames, PrintsValue: true,
		Summary: "Print a task's folder", Description: `To go there: dir=$(git discern worktree path NAME) && cd "$dir"`,
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			p, err := project.DiscoverAnyway(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			fleet, err := tasks.List(ctx, p)
			if err != nil {
				return cli.Reply{}, err
			}
			w, err := fleet.Find(call.Args[0])
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Reply{Result: result.Result{Message: w.Path, Data: pathData{w.Path, w.Branch}}, Value: w.Path, Bare: true}, nil
		},
	}
}
