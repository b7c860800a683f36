// Command git-discern-done runs the gate, and its parts prepare and test.
package main

import (
	"context"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/project"
)

func main() { cli.Main("done", done(), prepare(), test(), explain()) }

func onlyFlag(target *[]string) cli.Flag {
	return cli.Strings(target, "only", "NAME", "Run this job and what it depends on; repeatable").Completing(project.JobNames)
}

func prepare() cli.Command {
	var request gatecmd.Request
	var isWatching bool
	request.Command = graph.Prepare
	return cli.Command{
		Verb: "prepare", Summary: "Run the quick loop: fixers, generators and checks",
		Description: "Run the fix jobs and generators, then the check jobs, on the files as they are. " +
			"Files that were fixed are listed, and are no failure. It records no receipt, and works when .git cannot be written.\n" +
			"With --staged, as in the pre-commit hook, judge what is about to be committed, whatever is on disk. " +
			"Nothing is stashed. A fix is then a failure, unless it is staged.",
		Flags: append(request.RunFlags(),
			onlyFlag(&request.Only), watchFlag(&isWatching),
			cli.Bool(&request.Changed, "changed", "Give jobs with `files` only those that differ from the base"),
			cli.Bool(&request.Staged, "staged", "Judge the index, and give jobs with `files` only those that are staged"),
			cli.Bool(&request.StageFixes, "stage-fixes", "With --staged, stage what the fixers change, and go on"),
			cli.Bool(&request.FailIfFixed, "fail-if-fixed", "Fail if a fixer changes a file"),
		),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			switch {
			case request.Staged && (request.Changed || isWatching):
				return cli.Reply{}, cli.UsageError("prepare", "--staged judges the index, so it cannot go with --changed or --watch")
			case request.StageFixes && (!request.Staged || request.FailIfFixed):
				return cli.Reply{}, cli.UsageError("prepare", "--stage-fixes needs --staged, and cannot go with --fail-if-fixed")
			case request.Staged:
				return request.Serve(ctx, call, project.DiscoverStaged, gatecmd.InWorktree)
			}
			return serve(ctx, call, request, isWatching)
		},
	}
}

func test() cli.Command {
	var request gatecmd.Request
	var isWatching bool
	request.Command = graph.Test
	return cli.Command{
		Verb: "test", Args: "[-- ARGS…]", MaxArgs: cli.Any, Summary: "Run the test jobs",
		Description: "Run the test jobs, after what they depend on, on the files as they are. " +
			"What passes here does not run again under done. It records no receipt, and works when .git cannot be written.\n" +
			"ARGS go to the one test job that is selected, at {args} or else at the end of its command. Such a pass answers for nothing else.",
		Flags: append(request.RunFlags(), onlyFlag(&request.Only), watchFlag(&isWatching)),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if len(call.Args) > call.AfterDashes {
				return cli.Reply{}, cli.UsageError("test", "unexpected argument %q; name a job with --only, and put its arguments after --", call.Args[0])
			}
			request.Args = call.Args
			return serve(ctx, call, request, isWatching)
		},
	}
}
