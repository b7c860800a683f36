package main

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/githooks"
	"github.com/git-discern/git-discern/internal/worktree/scratch"
)

func readPush(hookArgs []string) (push scratch.Push, err error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return push, cli.UsageError("done", "--pre-push reads what Git gives a pre-push hook, but stdin is a terminal")
	}
	if len(hookArgs) > 0 {
		push.Remote = hookArgs[0]
	}
	push.Updates, err = scratch.ReadUpdates(os.Stdin)
	return push, err
}

// gatePush looks into an empty list of refs. Git gives one when the remote is up
// to date, but so does a hook in which another command has read the list first.
func gatePush(push scratch.Push) gatecmd.Runner {
	return func(ctx context.Context, g *gate.Gate, p *project.Project, request gate.Request) (*gate.Report, error) {
		if len(push.Updates) > 0 {
			return push.Gate(ctx, g, p, request)
		}
		hooks, err := githooks.Inspect(ctx, p.Repo)
		if err != nil {
			return gate.NewReport(), err
		}
		starved := hooks.Push().Starvation()
		if starved == nil || !starved.OfGate {
			return push.Gate(ctx, g, p, request)
		}
		if sure, err := push.AssumeHead(ctx, p.Repo); err != nil {
			return gate.NewReport(), err
		} else if !sure {
			return gate.NewReport(), result.Fail(result.ForeignHook, "%s, so there is no telling what is being pushed", starved).Next("%s", starved.Fix())
		}
		report, err := push.Gate(ctx, g, p, request)
		report.Hints = append(report.Hints, text.Sentence(starved.String())+" HEAD was taken for what is being pushed.\n"+starved.Fix())
		return report, err
	}
}
