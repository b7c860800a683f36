// Package githooks installs, inspects and removes the suite's Git hooks.
package githooks

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/hooks"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Hook is one of the hooks on offer.
type Hook struct {
	Name string
	// Tool is the executable that its script runs.
	Tool   string
	script string
	// withCommands is the script for a project that has commands for the hook.
	withCommands string
	// command matches any way of running the same thing from another's hook.
	command string
	// inShell, inLefthook and inPreCommit are that command for each kind of hook.
	inShell, inLefthook, inPreCommit string
}

const prePush, postCheckout = "pre-push", "post-checkout"

// All lists the hooks. The first is the one installed by default.
func All() []Hook {
	all := gateHooks()
	for i, hook := range all {
		all[i].withCommands = addCommands(hook)
	}
	for _, name := range config.HookNames() {
		if !slices.ContainsFunc(all, func(hook Hook) bool { return hook.Name == name }) {
			all = append(all, commandHook(name))
		}
	}
	return all
}

// gateHooks are those at which the suite has work of its own.
func gateHooks() []Hook {
	const prepare = "git discern prepare --staged"
	inNewWorktree := func(previous string) string {
		return "case " + previous + " in *[!0]*) ;; *) git discern worktree ensure ;; esac"
	}
	return []Hook{{
		Name: prePush, Tool: "git-discern-done", script: hooks.PrePush, command: `done\b`,
		inShell:    `printf '%s\n' "$discern_refs" | git discern done --pre-push -- "$@"`,
		inLefthook: `": {files}; git discern done --pre-push -- {1}"`,
		// pre-commit consumes Git's list of refs, and passes on one of them.
		inPreCommit: `sh -c 'git discern done --rev "${PRE_COMMIT_TO_REF:-$PRE_COMMIT_LOCAL_BRANCH}"'`,
	}, {
		Name: "pre-commit", Tool: "git-discern-done", script: hooks.PreCommit, command: `(done )?prepare\b`,
		inShell: prepare, inLefthook: prepare, inPreCommit: prepare,
	}, {
		Name: postCheckout, Tool: "git-discern-worktree", script: hooks.PostCheckout, command: `worktree ensure\b`,
		inShell: inNewWorktree("$1"), inLefthook: inNewWorktree("{1}"),
		inPreCommit: "sh -c '" + inNewWorktree("$PRE_COMMIT_FROM_REF") + "'",
	}}
}

// Names lists the names of All.
func Names() []string {
	var names []string
	for _, hook := range All() {
		names = append(names, hook.Name)
	}
	return names
}

// isCalledBy reports whether a script or a manager's config runs the hook's
// command outside a comment.
func (h Hook) isCalledBy(source string) bool {
	return regexp.MustCompile(`(?m)^[^#\n]*\bgit[ -]discern[ -]` + h.command).MatchString(source)
}

const sealPrefix = "# git discern replaces or removes this file only while it is unedited: "

// seal appends a checksum. By it, any release knows the hooks of any other,
// and none mistakes a hook that someone has edited for its own.
func seal(script string) string {
	sum := sha256.Sum256([]byte(script))
	return fmt.Sprintf("%s%s%x\n", script, sealPrefix, sum[:8])
}

func isSealed(content string) bool {
	script, _, found := strings.Cut(content, sealPrefix)
	return found && content == seal(script)
}
