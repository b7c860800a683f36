package main

import (
	"context"
	"errors"
	"strings"

	"github.com/git-discern/git-discern/cmd/internal/gatecmd"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/gate/watch"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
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
	return cli.Reply{IsEndless: true}, watch.Loop(ctx, repo, call.Progress, func(ctx context.Context, fixed func(*config.Config)) {
		var reply cli.Reply
		request.AfterFixers = fixed
		err := parallel.Guard(func() (err error) {
			reply, err = request.Serve(ctx, call, project.Discover, gatecmd.InWorktree)
			return err
		})
		if failure, ok := errors.AsType[*result.Failure](err); ok && strings.HasPrefix(failure.NextAction, "Fix it") {
			failure.NextAction = "Fix it, and the jobs run again."
		}
		if ctx.Err() == nil {
			call.Show(reply, err)
		}
	})
}
