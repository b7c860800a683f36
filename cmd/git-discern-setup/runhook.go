package main

import (
	"context"
	"os"

	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/setup/githooks"
)

func runHook() cli.Command {
	const verb = "setup run-hook"
	return cli.Command{
		Verb: verb, Args: "NAME [-- ARG…]", MinArgs: 1, MaxArgs: cli.Any,
		Summary:      "Run the commands that [hooks] has for a Git hook",
		Description:  "The installed hooks call this. Each command gets Git's arguments and input, and is never cached.",
		CompleteArgs: func(context.Context) []string { return githooks.Names() },
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if err := checkHookNames(verb, call.Args[:1]); err != nil {
				return cli.Reply{}, err
			}
			repo, err := git.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			// Git shows both streams of a hook as errors, and stdout stays free for --json.
			hook := githooks.Call{
				Name: call.Args[0], Args: call.Args[1:], Stdin: os.Stdin, Stdout: os.Stderr, Stderr: os.Stderr,
			}
			return cli.Reply{Bare: true}, githooks.RunCommands(ctx, repo, hook)
		},
	}
}
