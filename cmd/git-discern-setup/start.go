package main

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/setup"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

func start() cli.Command {
	var request typedRequest
	return cli.Command{
		Verb: "setup", Summary: "Start setting the project up, and print the brief for the rest",
		Description: "Write discern.toml with the detected and imported jobs, skeletons of the map and the guidance, and the agent hosts' files. " +
			"It overwrites nothing of yours and commits nothing. Run it again to print the brief again.\n" +
			"Exit status 0 does not mean that setup is finished: it is when `git discern setup done` passes. " +
			"With --agents none, the first green gate finishes it.",
		Flags: append(request.flags(), cli.DryRun(&request.DryRun)),
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			report, err := request.serve(ctx, "setup", setup.Start)
			if report.Brief == "" {
				return replyWithPlan(report, err)
			}
			return cli.Reply{Result: report.Result, Bare: true, Body: func(page *render.Page) { showBrief(page, report) }}, err
		},
	}
}

// showBrief has no closing verdict, which would read as success.
func showBrief(page *render.Page, report setup.Report) {
	page.Line(render.Yellow.Of(setupstate.Banner))
	if !report.IsForPeople {
		page.Printf("\nOnly the machinery is in place. What follows is a brief for you: carry it out now.\n" +
			"Do not relay it or sum it up for someone else, and do not stop here.\n" +
			"Work in this checkout and make the edits yourself; AGENTS.md's routine is for afterwards.\n")
	}
	if len(report.Plan)+len(report.Hints) > 0 {
		showChanges(page, report.Changes)
		page.Advice(result.Result{Hints: report.Hints})
		page.Blank()
	}
	page.Printf("%s\n\n%s\n%s", report.Brief, report.Message, report.NextAction)
}

func verify() cli.Command {
	var request typedRequest
	return cli.Command{
		Verb: "setup verify", Summary: "Say whether setup can run here, and what it would write",
		Description: "Check the repository, the config and the host files as setup would. It writes nothing, and works when .git cannot be written.",
		Flags:       request.flags(),
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			return replyWithPlan(request.serve(ctx, "setup verify", setup.Verify))
		},
	}
}

// A typedRequest is a setup.Request as it is typed.
type typedRequest struct {
	setup.Request
	agents string
}

func (r *typedRequest) flags() []cli.Flag {
	return []cli.Flag{
		cli.String(&r.agents, "agents", "LIST", "Write for these hosts: "+strings.Join(hosts.Names(), ", ")+", or none; default: "+strings.Join(hosts.Default(), ",")).
			Completing(func(context.Context) []string { return append(hosts.Names(), hosts.None) }),
		cli.Bool(&r.NoSingleWriter, "no-single-writer", "Write no agent profiles, so that any agent may edit"),
		cli.Bool(&r.Import, "import", "Add jobs from lefthook, lint-staged, pre-commit and turbo, also to a config that is already there"),
		cli.String(&r.ConfigFile, "config", "FILE", "Install FILE as discern.toml, as it is; for scripts"),
	}
}

func (r *typedRequest) serve(ctx context.Context, verb string, run func(context.Context, *git.Repo, setup.Request) (setup.Report, error)) (setup.Report, error) {
	names := strings.Fields(strings.ReplaceAll(r.agents, ",", " "))
	switch problem := hosts.Misnamed(names); {
	case r.ConfigFile != "" && (r.agents != "" || r.NoSingleWriter):
		return setup.Report{}, cli.UsageError(verb, "--config installs the file as it is; set project.agents and project.single_writer there")
	case r.ConfigFile != "" && r.Import:
		return setup.Report{}, cli.UsageError(verb, "--config installs the file as it is; run setup --import afterwards")
	case problem != "":
		return setup.Report{}, cli.UsageError(verb, "%s", problem)
	case r.agents != "" && (len(names) == 0 || len(names) > 1 && slices.Contains(names, hosts.None)):
		return setup.Report{}, cli.UsageError(verb, "--agents takes a list of hosts, or %s alone", hosts.None)
	case r.agents != "":
		r.Agents = slices.DeleteFunc(hosts.Names(), func(name string) bool { return !slices.Contains(names, name) })
	}
	repo, err := git.Discover(ctx)
	if err != nil {
		return setup.Report{}, err
	}
	return run(ctx, repo, r.Request)
}
