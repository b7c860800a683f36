package main

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
)

func done() cli.Command {
	var request gatecmd.Request
	request.Command = plan.Done
	return cli.Command{
		Verb: "done", Summary: "Run the gate and record a receipt for this commit",
		Description: "Prove that the receipt can be written; run the fix jobs and generators, then the build jobs, " +
			"then checks, tests, scope gates and standards side by side; and record a receipt if every job saw exactly the commit.\n" +
			"A current receipt ends the run at once, and a job that has passed on the same inputs, in any worktree, is replayed. " +
			"With no discern.toml, the jobs are detected.",
		Flags: slices.Concat(request.RunFlags(), request.BaseFlags(), []cli.Flag{
			cli.Strings(&request.Only, "only", "NAME", "Run this job and what it depends on, for no receipt; repeatable").Completing(project.JobNames),
			cli.Bool(&request.RequireReceipt, "require-receipt", "Fail unless the run ends with a receipt; for CI"),
		}),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if len(request.Only) > 0 && request.RequireReceipt {
				return cli.Reply{}, cli.UsageError("done", "--only earns no receipt, so it cannot go with --require-receipt")
			}
			return request.Serve(ctx, call, project.Discover, gate.Run)
		},
	}
}
