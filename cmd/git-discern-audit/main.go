// Command git-discern-audit checks that the jobs' keys cover what they really read.
package main

import (
	"context"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/audit"
	"github.com/git-discern/git-discern/internal/project"
)

func main() {
	cli.Main("audit", cli.Command{
		Verb: "audit", Args: "[JOB…]", MaxArgs: cli.Any, CompleteArgs: project.JobNames,
		Summary: "Check that the jobs' keys cover what they read",
		Description: "Run every job, or the named ones and what they depend on, and watch what each opens, stats, lists and executes. " +
			"It fails if a job used a file or a program that its key leaves out, and gives the lines to add. " +
			"Where a job reads much less than its key covers, it suggests inputs.\n" +
			"It stores no pass, and needs Linux.",
		Run: func(ctx context.Context, call cli.Call) (reply cli.Reply, err error) {
			p, err := project.Discover(ctx)
			if err != nil {
				return reply, err
			}
			reply.Result, err = gatecmd.With("audit", call.Progress, func(g *gate.Gate) (result.Result, error) {
				return audit.Run(ctx, g, p, call.Args)
			})
			if data, _ := reply.Data.(*audit.Data); data != nil && len(data.Jobs) > 0 {
				reply.Body = func(page *render.Page) { show(page, data.Jobs) }
			}
			return reply, err
		},
	})
}
