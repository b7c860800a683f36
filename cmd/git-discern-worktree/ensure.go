package main

import (
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree"
)

type ensureData struct {
	Path            string                 `json:"path"`
	SetupUnfinished *setupstate.Unfinished `json:"setup_unfinished,omitempty"`
	*planned
}

func ensure() cli.Command {
	c := &change{verb: "worktree ensure", open: project.Discover}
	var remind bool
	return cli.Command{
		Verb: c.verb, Summary: "Do what is still missing for this worktree to be ready",
		Description: "Check out submodules, copy the files that .worktreeinclude selects, create resources and run the setup commands, " +
			"as far as that has not been done. It also sets up a worktree made by plain Git or an agent host, " +
			"and may be run any number of times. " +
			"In the main checkout it only runs repository.ensure.",
		Flags: []cli.Flag{cli.DryRun(&c.DryRun), cli.Bool(&remind, "remind", "Only remind of an unfinished setup, and run nothing; for agent hosts")},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			var unfinished *setupstate.Unfinished
			reply, err := c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) error {
				if unfinished = setupstate.Inspect(p.Repo, p.Config); unfinished != nil {
					m.Result.Hints = []string{unfinished.Reminder()}
				}
				m.Result.Data, m.Result.Message = ensureData{p.Repo.Root, unfinished, &c.planned}, "The worktree is ready."
				if remind {
					m.Result.Message = "Nothing was run."
					return nil
				}
				return m.Ensure(ctx, p, "")
			})
			reply.Bare, reply.Advises = remind, remind
			if unfinished != nil && reply.Body == nil {
				// A body keeps the reminder on stdout, where hosts read it, even after a failure.
				reply.Body = func(page *render.Page) { page.Line(render.Yellow.Of("%s", setupstate.Banner)) }
			}
			return reply, err
		},
	}
}

type envData struct {
	Env map[string]string `json:"env"`
}

func env() cli.Command {
	return cli.Command{
		Verb: "worktree env", PrintsValue: true, Summary: "Print this worktree's variables, for eval",
		Description: `Print the worktree's id, port and database name, and [worktree.env] expanded: eval "$(git discern worktree env)"`,
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			p, err := project.Discover(ctx)
			if err == nil {
				err = p.Repo.NeedWorktree()
			}
			if err != nil {
				return cli.Reply{}, err
			}
			// Jobs get the same stand-in where an identity cannot be stored.
			id, _ := identity.Ensure(ctx, p.Repo, locks.New("worktree env", call.Progress), p.Slug())
			data := envData{map[string]string{}}
			var exports []string
			for _, variable := range id.AllVariables(p) {
				name, value, _ := strings.Cut(variable, "=")
				data.Env[name], exports = value, append(exports, "export "+name+"="+text.ShellQuote(value))
			}
			return cli.Reply{Result: result.Result{Message: "The worktree's id is " + id.ID + ".", Data: data}, Value: strings.Join(exports, "\n"), Bare: true}, nil
		},
	}
}
