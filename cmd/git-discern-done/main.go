// Command git-discern-done runs the gate, and its parts prepare and test.
package main

import (
	"context"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project"
)

func main() { cli.Main("done", done(), prepare(), test()) }

func prepare() cli.Command {
	var request gatecmd.Request
	request.Command = plan.Prepare
	return cli.Command{
		Verb: "prepare", Summary: "Run the quick loop: fixers, generators and checks",
		Description: "Run the fix jobs and generators, then the check jobs, on the files as they are. " +
			"Files that were fixed are listed, and are no failure. It records no receipt, and works when .git cannot be written.",
		Flags: append(request.RunFlags(), cli.Bool(&request.FailIfFixed, "fail-if-fixed", "Fail if a fixer changes a file; for a pre-commit hook")),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			return request.Serve(ctx, call, project.Discover, gatecmd.InWorktree)
		},
	}
}

func test() cli.Command {
	var request gatecmd.Request
	request.Command = plan.Test
	return cli.Command{
		Verb: "test", Summary: "Run the test jobs",
		Description: "Run the test jobs, after what they depend on, on the files as they are. " +
			"What passes here does not run again under done. It records no receipt, and works when .git cannot be written.",
		Flags: request.RunFlags(),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			return request.Serve(ctx, call, project.Discover, gatecmd.InWorktree)
		},
	}
}
