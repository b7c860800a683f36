// Command git-discern-audit shows what a machine that cannot watch jobs would miss.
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
		Summary: "Show what a machine that cannot watch jobs would miss",
		Description: "On macOS, a job's result depends only on what its definition and its commands show. " +
			"Run every job, or the named ones and what they depend on, and compare that with what each really uses. " +
			"It fails if a job used a file or a program that would be missed there, and gives the lines to add.\n" +
			"It stores no result, and needs Linux.",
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
