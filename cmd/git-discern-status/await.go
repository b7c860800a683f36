package main

import (
	"context"

	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/status"
)

func awaitCommand() cli.Command {
	var request status.AwaitRequest
	var green bool
	return cli.Command{
		Verb: "await", Args: "NAME", MinArgs: 1, MaxArgs: 1, CompleteArgs: project.WorktreeNames,
		Summary: "Wait until another task is green, or has landed",
		Description: "Wait for the named task. It fails if that task is dropped, or when the time runs out. " +
			"It writes nothing and never fetches, so it sees a merged pull request once something else has fetched.",
		Flags: []cli.Flag{
			cli.Bool(&green, "green", "Until it has commits and a current receipt, or has landed"),
			cli.Bool(&request.Landed, "landed", "Until the trunk has its changes"),
			cli.Duration(&request.Timeout, "timeout", "Give up after this long, such as 90 or 10m"),
		},
		Run: func(ctx context.Context, call cli.Call) (reply cli.Reply, err error) {
			if request.Name = call.Args[0]; green == request.Landed {
				return reply, cli.UsageError("await", "give either --green or --landed")
			}
			p, err := project.DiscoverAnyway(ctx)
			if err == nil {
				reply.Result, err = status.Await(ctx, p, request, call.Progress)
			}
			return reply, err
		},
	}
}
