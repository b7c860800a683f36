package main

import (
	"context"

	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing"
	"github.com/git-discern/git-discern/internal/setup/doctor"
)

func doctorCommand() cli.Command {
	return cli.Command{
		Verb: "doctor", Summary: "Check the installation and the config",
		Description: "Check Git's version, the installed tools' versions, the config, the hooks, the trunk, that each job's programs " +
			"are on its own PATH, the agent hosts' files and the single writer. Each finding comes with its fix.\n" +
			"It writes nothing and runs no job. A problem fails the command; a warning is a hint.",
		Run: func(ctx context.Context, _ cli.Call) (reply cli.Reply, err error) {
			report := doctor.Examine(ctx)
			checkLanding(ctx, report)
			if err := ctx.Err(); err != nil {
				return reply, err
			}
			reply.Result, err = report.Verdict()
			reply.Body = func(page *render.Page) { showChecks(page, report, len(reply.Diagnostics) == 0) }
			return reply, err
		},
	}
}

func checkLanding(ctx context.Context, report *doctor.Report) {
	repo, err := git.Discover(ctx)
	if err != nil {
		return // The report says so already.
	}
	if branches, wasCutShort := landing.Underway(repo.Admin); wasCutShort {
		report.Warn("landing", landing.CutShort, landing.AdviseFinishing(branches))
	}
}

func showChecks(page *render.Page, report *doctor.Report, healthy bool) {
	styles := map[doctor.Status]render.Style{
		doctor.OK: render.Green, doctor.Skipped: render.Dim, doctor.Warning: render.Yellow, doctor.Problem: render.Red,
	}
	for _, check := range report.Checks {
		page.Line(styles[check.Status].Of("%-9s", check.Status), render.Normal.Of("%-15s", check.Name), render.Dim.Of("%s", check.Summary))
	}
	// Each diagnostic brings a blank line of its own.
	if healthy {
		page.Blank()
	}
}
