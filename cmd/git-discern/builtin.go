package main

import (
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
)

// A builtIn is a command that the dispatcher serves itself. Its JSON is a
// cli.Manual's; that package would bring more than the standard library.
type builtIn struct {
	Verb        string `json:"verb"`
	Synopsis    string `json:"synopsis"`
	Summary     string `json:"summary"`
	Description string `json:"description"`

	run func(args []string) (result.Result, error)
	// choices lists what its first argument may be.
	choices func() []string
}

func builtIns() []builtIn {
	return []builtIn{{
		Verb: "help", Synopsis: "git discern help [COMMAND]", Summary: "List the commands, or show one command's options",
		Description: "The list marks what is not installed, and names any other git-discern-NAME that is found.",
		run:         help, choices: commandNames,
	}, {
		Verb: "version", Synopsis: "git discern version", Summary: "Show the version",
		Description: "This is the dispatcher's version. Each tool shows its own with --version.",
		run:         version,
	}, {
		Verb: "completion", Synopsis: "git discern completion bash|zsh|fish", Summary: "Print the completion script for a shell",
		Description: "The script extends Git's own completion with commands, options, job names and worktree names.\n" +
			"In bash or zsh, load it with `source <(git discern completion SHELL)`; in fish, with `git discern completion fish | source`.",
		run: completion, choices: shellNames,
	}}
}

func findBuiltIn(verb string) (builtIn, bool) {
	all := builtIns()
	if at := slices.IndexFunc(all, func(b builtIn) bool { return b.Verb == verb }); at >= 0 {
		return all[at], true
	}
	return builtIn{}, false
}

func (b builtIn) serve(args []string) (result.Result, error) {
	_, args = splitDirs(args) // No folder changes what a built-in says.
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == jsonFlag })
	if slices.Contains(args, "-h") || slices.Contains(args, "--help") {
		return b.usage(), nil
	}
	return b.run(args)
}

func (b builtIn) usage() result.Result {
	return result.Result{Message: "Usage: " + b.Synopsis + "\n\n" + b.Summary + ".\n\n" + b.Description, Data: b}
}

type versionData struct {
	Version string `json:"version"`
}

func version(args []string) (result.Result, error) {
	if len(args) > 0 {
		return result.Result{}, usageError("unexpected argument %q", args[0])
	}
	return result.Result{Message: suite.Dispatcher + " " + suite.Version(), Data: versionData{suite.Version()}}, nil
}
