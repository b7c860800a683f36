package main

import (
	"context"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/watch"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
)

func watchFlag(target *bool) cli.Flag {
	return cli.Bool(target, "watch", "Run again on each change, until Ctrl-C")
}

// serve answers the request in the current worktree: once, or after each change.
func serve(ctx context.Context, call cli.Call, request gatecmd.Request, isWatching bool) (cli.Reply, error) {
	if !isWatching {
		return request.Serve(ctx, call, project.Discover, gatecmd.InWorktree)
	}
	if request.DryRun {
		return cli.Reply{}, cli.UsageError(string(request.Command), "give either --watch or --dry-run")
	}
	repo, err := git.Discover(ctx)
	if err == nil {
		err = repo.NeedWorktree()
	}
	if err != nil {
		return cli.Reply{}, err
	}
	once := func(ctx context.Context, follower gate.Follower) {
		var reply cli.Reply
		request.Follower = follower
		err := parallel.Guard(func() (err error) {
			reply, err = request.Serve(ctx, call, project.Discover, gatecmd.InWorktree)
			return err
		})
		if ctx.Err() == nil {
			call.Show(reply, err)
		}
	}
	return cli.Reply{IsEndless: true}, watch.Loop(ctx, repo, call.Progress, once)
}
