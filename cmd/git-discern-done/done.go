package main

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/scratch"
)

func done() cli.Command {
	var request gatecmd.Request
	var rev string
	var prePush bool
	request.Command = graph.Done
	return cli.Command{
		Verb: "done", Args: "[--pre-push [REMOTE [URL]]]", MaxArgs: 2,
		Summary: "Run the gate and record a receipt for this commit",
		Description: "Check that the receipt can be written; run the fix jobs and generators, then the other jobs side by side, " +
			"each once the jobs that it needs have passed; and record a receipt if every job saw exactly the commit.\n" +
			"A current receipt ends the run at once, and a job that has passed on the same inputs, in any worktree, is replayed. " +
			"With no discern.toml, the jobs are detected.\n" +
			"With --rev or --pre-push, gate commits by their own discern.toml, whatever the working tree holds. " +
			"If a job has to run, it runs in a scratch worktree; for --pre-push, a clean HEAD is gated where it is.",
		Flags: slices.Concat(request.RunFlags(), request.BaseFlags(), []cli.Flag{
			cli.Strings(&request.Only, "only", "NAME", "Run this job and what it depends on, for no receipt; repeatable").Completing(project.JobNames),
			cli.Bool(&request.RequireReceipt, "require-receipt", "Fail unless the run ends with a receipt; for CI"),
			cli.String(&rev, "rev", "REV", "Gate this commit, which need not be checked out").Completing(project.BranchNames),
			cli.Bool(&prePush, "pre-push", "Gate the commits that Git names on stdin, as a pre-push hook"),
		}),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			switch {
			case len(call.Args) > 0 && !prePush:
				return cli.Reply{}, cli.UsageError("done", "unexpected argument %q; to run one job, use --only", call.Args[0])
			case len(request.Only) > 0 && (request.RequireReceipt || rev != "" || prePush):
				return cli.Reply{}, cli.UsageError("done", "--only earns no receipt, so it cannot go with --require-receipt, --rev or --pre-push")
			case rev != "" && prePush:
				return cli.Reply{}, cli.UsageError("done", "give either --rev or --pre-push")
			case rev != "":
				return request.Serve(ctx, call, project.DiscoverAnyway, scratch.Rev(rev))
			case prePush:
				push, err := readPush(call.Args)
				if err != nil {
					return cli.Reply{}, err
				}
				return request.Serve(ctx, call, project.DiscoverAnyway, gatePush(push))
			}
			return request.Serve(ctx, call, project.DiscoverEarly, gatecmd.InWorktree)
		},
	}
}
