// Command git-discern-shim puts this install first on a command's PATH.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/shim"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

type data struct {
	Path   string `json:"path"`
	DryRun bool   `json:"dry_run,omitempty"`
}

func main() {
	var dryRun bool
	cli.Main("shim", cli.Command{
		Verb: "shim", Args: "[-- COMMAND…]", MaxArgs: cli.Any, PrintsValue: true,
		Summary: "Put this install first on a command's PATH",
		Description: "The shim is a folder with the scripts discern and git-discern, which run this very install. " +
			"Every job has it first on PATH.\n" +
			"With no COMMAND, make sure of the shim and print its folder. With one, run it with the shim and pass on its exit status.",
		Flags: []cli.Flag{cli.DryRun(&dryRun)},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			var admin *adminstate.Dirs
			if repo, err := git.Discover(ctx); err == nil {
				admin = &repo.Admin
			}
			if dryRun {
				return preview(admin)
			}
			published, err := shim.Ensure(admin)
			if err != nil {
				return cli.Reply{}, result.Fail(result.IOError, "the shim fits neither in Git's admin directory nor in temp: %v", err).
					Next("Set TMPDIR to a folder that can be written and has space.")
			}
			if len(call.Args) > 0 {
				return cli.Reply{}, become(call.Args, published)
			}
			return cli.Reply{
				Result: result.Result{Message: "The shim is in " + published.Dir, Data: data{Path: published.Dir}},
				Value:  published.Dir, Bare: true,
			}, nil
		},
	})
}

func preview(admin *adminstate.Dirs) (reply cli.Reply, err error) {
	dir := os.TempDir()
	if admin != nil {
		dir, err = shim.Home(*admin)
	}
	reply.Message, reply.Data = "Would make sure of the shim in "+dir, data{Path: dir, DryRun: true}
	return reply, err
}

func become(argv []string, published shim.Shim) error {
	err := proc.Replace(argv, published.Lead(os.Environ()))
	if errors.Is(err, proc.ErrNotFound) {
		return result.Fail(result.ToolMissing, "%q is not a program on PATH", argv[0]).Next("Check its spelling, or install it.")
	}
	return err
}
