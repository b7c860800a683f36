// Command git-discern-setup sets a project up, keeps its agent hosts' files
// current, and uninstalls.
package main

import (
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/setup"
)

func main() {
	cli.Main("setup", start(), verify(), step(), done(), hooks(), runHook(), refresh(), uninstall())
}

// replyWithPlan lists a report's plan above its closing lines.
func replyWithPlan(report setup.Report, err error) (cli.Reply, error) {
	reply := cli.Reply{Result: report.Result}
	if len(report.Plan) > 0 && len(report.Steps) == 0 {
		reply.Body = func(page *render.Page) { showChanges(page, report.Changes) }
	}
	return reply, err
}

func showChanges(page *render.Page, changes setup.Changes) {
	if changes.DryRun {
		page.DryRun(changes.Plan)
		return
	}
	for _, summary := range changes.Plan {
		page.Line(render.Dim.Of("  %s", summary))
	}
}
