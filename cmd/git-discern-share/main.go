// Command git-discern-share shares signed passes with teammates and CI. It is
// the only tool that uses the network.
package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate/shared"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/share"
)

func main() { cli.Main("share", initialize(), push(), status(), serve()) }

func initialize() cli.Command {
	var options share.InitOptions
	return cli.Command{
		Verb: "share init", Summary: "Enrol your SSH key as a signer, and turn sharing on",
		Description: "Add the SSH key to the signers file, and remember it for this clone. " +
			"If discern.toml has no [share], add one that names the Git remote.\n" +
			"Nothing is committed. Both files count once they are on the trunk.",
		Flags: []cli.Flag{
			cli.String(&options.Key, "key", "FILE", "The private key, or the public one if an agent has it; default: Git's SSH signing key"),
			cli.String(&options.Name, "name", "NAME", "The signer's name; default: Git's user.email"),
			cli.DryRun(&options.DryRun),
		},
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			p, err := project.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			r, report, err := share.Init(ctx, p, options)
			return cli.Reply{Result: r, Body: func(page *render.Page) {
				if report.DryRun {
					page.DryRun(report.Effects)
				}
			}}, err
		},
	}
}

func push() cli.Command {
	var options share.PushOptions
	return cli.Command{
		Verb: "share push", Summary: "Sign and upload the passes behind HEAD's receipt",
		Description: "Upload what the stores lack: passes to the Git remote, and passes and outputs to share.url. " +
			"The pre-push hook does this by itself, where there is an SSH key.\n" +
			"That is the file that DISCERN_SHARE_KEY names, else the one that share init was given, " +
			"else Git's SSH signing key. " +
			"DISCERN_SHARE_TOKEN is an HTTP cache's bearer token, or user:password. " +
			"S3 takes the usual AWS variables.",
		Flags: []cli.Flag{
			cli.Bool(&options.Force, "force", "Upload what the stores seem to have, too; this mends a damaged blob"),
			cli.DryRun(&options.DryRun),
		},
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			p, err := project.DiscoverAnyway(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			r, report, err := share.Push(ctx, p, options)
			return cli.Reply{Result: r, Body: func(page *render.Page) { showPush(page, report) }}, err
		},
	}
}

func status() cli.Command {
	return cli.Command{
		Verb: "share status", Summary: "Show whether the stores work, and which of HEAD's jobs they have",
		Description: "Say whether each store can be reached, and whether this clone's SSH key may write there. " +
			"For each job of HEAD, say who vouches for it, or what differs from the nearest shared pass.",
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			p, err := project.DiscoverAnyway(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			r, report, err := share.Status(ctx, p)
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Reply{Result: r, Body: func(page *render.Page) { showStatus(page, report) }}, nil
		},
	}
}

func serve() cli.Command {
	return cli.Command{
		Verb: "share serve", Summary: "Answer one query of the gate; plumbing",
		Description: "The other tools run this, with a query on stdin, so that they need no network client of their own. " +
			"The query's format may change with any release.",
		Run: func(ctx context.Context, _ cli.Call) (reply cli.Reply, err error) {
			parent := os.Getppid()
			var query shared.Query
			if term.IsTerminal(int(os.Stdin.Fd())) || json.NewDecoder(os.Stdin).Decode(&query) != nil || query.Policy == nil {
				return reply, cli.UsageError("share", "share serve is for the gate, and found no query of this release on stdin")
			}
			ctx, cancel := whileParentLives(ctx, parent)
			defer cancel()
			repo, err := git.DiscoverWithSettings(ctx)
			if err == nil {
				_, err = repo.Settings(ctx)
			}
			if err == nil {
				reply.Result, err = share.Serve(ctx, repo, query)
			}
			return reply, err
		},
	}
}

// whileParentLives ends a query whose gate was killed, which nobody waits for any more.
func whileParentLives(ctx context.Context, parent int) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if os.Getppid() != parent {
				cancel()
			}
		}
	}()
	return ctx, cancel
}
