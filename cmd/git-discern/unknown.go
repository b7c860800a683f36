package main

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
)

// meantBy has the words that people try for a command: its last word alone, or
// what other tools call it.
var meantBy = map[string]string{
	"drop": "worktree drop", "prune": "worktree prune", "ensure": "worktree ensure", "env": "worktree env",
	"hooks": "setup hooks", "install": "setup hooks", "reinstall": "setup hooks", "install-hooks": "setup hooks",
	"init": "setup", "new": "start", "list": "status --all", "check": "done", "land": "accept", "merge": "accept",
	"log": "logbook", "path": "worktree path", "diff": "review --diff", "revert": "undo", "wait": "await",
	"rebase": "update --rebase",
}

// drastic are the commands that remove something or rewrite a branch. A guess
// leads to their help, since advice is often followed unread.
var drastic = []string{"uninstall", "undo", "accept", "sweep", "worktree drop", "worktree prune", "update --rebase"}

// unknownCommand keeps args in what it suggests, since without them the command may act on something else.
func unknownCommand(verb string, args []string) error {
	nearest, ok := guess(verb)
	if !ok {
		return usageError("unknown command %q", verb)
	}
	failure := result.Fail(result.Usage, "unknown command %q; did you mean %q?", verb, nearest)
	if wantsJSON(args) { // No advice carries this flag.
		at := slices.Index(args, jsonFlag)
		args = slices.Concat(args[:at], args[at+1:])
	}
	meant := slices.Concat(strings.Fields(nearest), args)
	for _, command := range drastic {
		// Who types `drop` for `worktree drop` has asked for just that.
		if isCallOf(command, meant) && !strings.HasSuffix(command, " "+verb) {
			return failure.Next("See: git discern %s -h", command)
		}
	}
	return failure.Next("Run: git discern %s", text.ShellWords(meant))
}

func guess(verb string) (command string, ok bool) {
	if command, ok = meantBy[verb]; ok {
		return command, true
	}
	// A slip in "install" is also near to "uninstall".
	command, ok = text.Nearest(verb, append([]string{"install"}, commandNames()...))
	if command == "install" {
		command = meantBy[command]
	}
	return command, ok
}

// isCallOf allows for flags between the command's words.
func isCallOf(command string, args []string) bool {
	words := strings.Fields(command)
	return args[0] == words[0] && slices.Contains(args, words[len(words)-1])
}
