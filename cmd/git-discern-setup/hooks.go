package main

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/setup/githooks"
)

type hooksData struct {
	Hooks  []hookData `json:"hooks"`
	Plan   []string   `json:"plan"`
	DryRun bool       `json:"dry_run"`
}

type hookData struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Was is what the command found there.
	Was githooks.State `json:"was"`
}

func hooks() cli.Command {
	var dryRun bool
	return cli.Command{
		Verb: "setup hooks", Args: "[NAME…]", MaxArgs: cli.Any, Summary: "Install Git hooks",
		CompleteArgs: func(context.Context) []string { return githooks.Names() },
		Description: "Install the named hooks, or pre-push and those that [hooks] has commands for. " +
			"pre-push gates the commits being pushed; pre-commit runs the fixers and checks " +
			"on what is staged; post-checkout sets up a new worktree. " +
			"A hook that an earlier release installed is upgraded.\n" +
			"A hook that is someone else's is never replaced: the command refuses, and prints the lines to add to it. " +
			"The stock hook of Git LFS is the exception: these hooks do its work, and uninstall gives it back.",
		Flags: []cli.Flag{cli.DryRun(&dryRun)},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if err := checkHookNames("setup hooks", call.Args); err != nil {
				return cli.Reply{}, err
			}
			return installHooks(ctx, call.Args, dryRun)
		},
	}
}

func checkHookNames(verb string, names []string) error {
	known := githooks.Names()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return cli.UsageError(verb, "unknown hook %q; expected one of: %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func installHooks(ctx context.Context, names []string, dryRun bool) (reply cli.Reply, err error) {
	repo, err := git.Discover(ctx)
	if err != nil {
		return reply, err
	}
	inventory, err := githooks.Inspect(ctx, repo)
	if err != nil {
		return reply, err
	}
	declared, err := githooks.Declared(repo)
	if err != nil {
		return reply, err
	}
	inventory.Declare(declared)
	isForAll := len(names) == 0
	if isForAll {
		names = githooks.Names()[:1]
		for _, hook := range declared.Hooks {
			names = append(names, hook.Name)
		}
	}
	for _, slot := range inventory.Slots {
		isToBeNamed := isForAll && slot.State == githooks.Installed
		if slot.State == githooks.Outdated || isToBeNamed {
			names = append(slices.Clip(names), slot.Name)
		}
	}
	slots := inventory.Named(names)
	plan, err := inventory.InstallPlan(slots)
	if err == nil {
		err = plan.Run(ctx, dryRun)
	}
	if err != nil {
		return reply, err
	}
	data := hooksData{Plan: plan.Summaries(), DryRun: dryRun}
	var lines []string
	for _, slot := range slots {
		data.Hooks, lines = append(data.Hooks, hookData{slot.Name, slot.Path, slot.State}), append(lines, describeHook(slot))
	}
	reply.Result = result.Result{Message: strings.Join(lines, "\n"), Data: data}
	if dryRun {
		reply.Message, reply.Body = "Dry run: nothing was written.", func(page *render.Page) { page.DryRun(data.Plan) }
		return reply, nil
	}
	reply.Bare, reply.Advises, reply.Body = true, true, func(page *render.Page) { page.Printf("%s", reply.Message) }
	if inventory.IsPerWorktree && len(plan) > 0 {
		reply.Hints = []string{"core.hooksPath is relative, so each worktree has its own hooks. Commit these to have them in the others."}
	}
	for _, slot := range slots {
		if declared.HookCommands(slot.Name) != nil && !slot.RunsCommands() {
			reply.Hints = append(reply.Hints, "The "+slot.Name+" commands of [hooks] never run. "+slot.HowToRunCommands())
		}
	}
	return reply, nil
}

func describeHook(slot githooks.Slot) string {
	if slot.RunsFromConfig() && !slot.State.IsOwn() {
		return "A " + slot.Name + " hook in Git's config already runs git discern."
	}
	switch slot.State {
	case githooks.StockLFS:
		return "Installed " + slot.Path + ". It replaces the hook of Git LFS, and does its work too."
	case githooks.Chained:
		return "Your own " + slot.Name + " hook already runs git discern."
	case githooks.Outdated:
		return "Upgraded " + slot.Path
	case githooks.Installed:
		return "Already installed: " + slot.Path
	default:
		return "Installed " + slot.Path
	}
}
