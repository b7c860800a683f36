// Command git-discern-standards measures the numbers that may only get better.
package main

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/pin"
	"github.com/git-discern/git-discern/internal/project"
)

func main() {
	var request gatecmd.Request
	var tighten bool
	request.Command = graph.Standards
	cli.Main("standards", cli.Command{
		Verb: "standards", Args: "[NAME…]", MaxArgs: cli.Any, CompleteArgs: project.StandardNames,
		Summary: "Measure the numbers that may only get better",
		Description: "Measure every standard, or the named ones, and hold each to its limit. " +
			"A branch cannot loosen, remove or reverse a standard that its base has.\n" +
			"With --pin, on a clean tree, move each improved limit to the measured value less its margin, and commit discern.toml alone.",
		Flags: slices.Concat([]cli.Flag{cli.Bool(&tighten, "pin", "Tighten each improved limit, and commit that")}, request.RunFlags(), request.BaseFlags()),
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			request.Only = call.Args
			if tighten {
				return request.Serve(ctx, call, project.Discover, pin.Run)
			}
			return request.Serve(ctx, call, project.Discover, gatecmd.InWorktree)
		},
	})
}
