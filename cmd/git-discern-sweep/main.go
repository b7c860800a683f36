// Command git-discern-sweep removes expired temp folders, for cron and timers.
package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/sweep"
)

func main() {
	var options sweep.Options
	var quiet bool
	cli.Main("sweep", cli.Command{
		Verb: "sweep", Args: "[REPO…]", MaxArgs: cli.Any,
		Summary: "Remove expired temp folders",
		Description: "Job logs lie in OS temp and expire after 24 hours. For each REPO, or the current repository, " +
			"sweep one page of at most 500 of them, if no page ran there within the hour.\n" +
			"The gate commands do this by themselves. This command is for cron and timers.",
		Flags: []cli.Flag{
			cli.Bool(&options.Force, "force", "Sweep a page even if one ran within the hour"),
			cli.Bool(&quiet, "quiet", "Print only errors"),
			cli.DryRun(&options.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			total, err := sweepAll(ctx, call.Args, options)
			return cli.Reply{Result: result.Result{Message: describe(total, options), Data: total}, Bare: quiet}, err
		},
	})
}

// sweepAll goes on past a bad repository, so that one stale line in a crontab
// does not stop the rest.
func sweepAll(ctx context.Context, dirs []string, options sweep.Options) (total sweep.Page, firstErr error) {
	sweepOne := func(repo *git.Repo, err error) {
		var page sweep.Page
		if err == nil {
			page, err = sweep.Run(ctx, repo.Admin, options)
		}
		total.Ran, total.Reason = total.Ran || page.Ran, page.Reason
		total.Inspected += page.Inspected
		total.Removed += page.Removed
		firstErr = cmp.Or(firstErr, err)
	}
	if len(dirs) == 0 {
		sweepOne(git.Discover(ctx))
	}
	for _, dir := range dirs {
		sweepOne(git.Open(ctx, dir))
	}
	if total.Ran {
		total.Reason = ""
	}
	return total, firstErr
}

func describe(page sweep.Page, options sweep.Options) string {
	switch {
	case !page.Ran:
		return "Nothing to do: " + page.Reason + "."
	case options.DryRun:
		return fmt.Sprintf("Inspected %s; would remove %d.", text.Count(page.Inspected, "temp folder"), page.Removed)
	default:
		return fmt.Sprintf("Inspected %s and removed %d.", text.Count(page.Inspected, "temp folder"), page.Removed)
	}
}
