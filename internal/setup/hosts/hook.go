package hosts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A sessionHook is a SessionStart hook, which both hosts spell alike. Change
// one only for good reason: Codex then asks each user for approval again.
type sessionHook struct{ matcher, command string }

// alwaysHeard makes a command exit 0 with all on stdout. Of a hook that fails,
// the hosts tell the agent nothing.
const alwaysHeard = " 2>&1 || true"

// sessionHooks ready the worktree when a session begins, and only remind after a compaction.
var sessionHooks = []sessionHook{
	{"startup|resume|clear|fork", ensureCommand + alwaysHeard},
	{"compact", ensureCommand + " --remind" + alwaysHeard},
}

// ensureCommand alone, with no matcher, is the hook that the first release wrote.
const ensureCommand = "git discern worktree ensure"

func isOwnCommand(command string) bool {
	return command == ensureCommand || slices.ContainsFunc(sessionHooks, func(own sessionHook) bool { return own.command == command })
}

func startHooks(root *jsonValue) []*jsonValue { return hooksOf(root.get("hooks").get("SessionStart")) }

// putHook adds the hooks, in place of the first release's. Where someone has
// arranged one in their own way, it adds none.
func putHook(timeout time.Duration) edit {
	seconds := int64(timeout.Seconds())
	put := removeJSON(func(root *jsonValue) *jsonValue {
		unedited := slices.DeleteFunc(startHooks(root), func(hook *jsonValue) bool { return originOfHook(hook) != written })
		return firstHook(unedited, func(command string) bool { return command == ensureCommand })
	})
	for i, own := range sessionHooks {
		put = put.then(editJSON(func(source string, root *jsonValue) (string, *flaw) {
			isArranged := false
			for _, hook := range slices.Backward(startHooks(root)) {
				command := hook.get("command").text()
				if command == own.command || i == 0 && command == ensureCommand {
					return hook.get("timeout").raise(source, seconds), nil
				}
				isArranged = isArranged || strings.Contains(command, "discern worktree ensure") &&
					(!isOwnCommand(command) || command == ensureCommand || originOfHook(hook) != written)
			}
			if isArranged {
				return source, nil
			}
			const group = "{\n\t\"matcher\": %s,\n\t\"hooks\": [\n\t\t{\n\t\t\t\"type\": \"command\",\n\t\t\t\"command\": %s,\n\t\t\t\"timeout\": %d\n\t\t}\n\t]\n}"
			return addJSON(source, root, fmt.Sprintf(group, text.Quote(own.matcher), text.Quote(own.command), seconds),
				jsonStep{"hooks", jsonObject}, jsonStep{"SessionStart", jsonArray})
		}))
	}
	return put
}

func originOfHook(hook *jsonValue) origin {
	const keys = 3
	found := sessionHook{hook.parent.parent.get("matcher").text(), hook.get("command").text()}
	byKeys := originOfJSON(hook, keys, time.Hour.Seconds())
	if found != (sessionHook{command: ensureCommand}) && !slices.Contains(sessionHooks, found) {
		return max(byKeys, edited)
	}
	return byKeys
}

// originOfHooks is that of the hook which is least the tools' own.
func originOfHooks(source string) (worst origin) {
	root, _ := parseJSON(source)
	for _, hook := range startHooks(root) {
		if isOwnCommand(hook.get("command").text()) {
			worst = max(worst, originOfHook(hook))
		}
	}
	return worst
}

// hooksOf lists the hooks in all the groups of events.
func hooksOf(events ...*jsonValue) (hooks []*jsonValue) {
	for _, event := range events {
		for _, group := range event.items() {
			hooks = append(hooks, group.get("hooks").items()...)
		}
	}
	return hooks
}

// firstHook finds a hook by its command. A group's last hook stands for the
// group, whose matcher would be left with nothing to run.
func firstHook(hooks []*jsonValue, matches func(command string) bool) *jsonValue {
	at := slices.IndexFunc(hooks, func(hook *jsonValue) bool { return matches(hook.get("command").text()) })
	switch {
	case at < 0:
		return nil
	case len(hooks[at].parent.children) == 1:
		return hooks[at].parent.parent
	}
	return hooks[at]
}

var removeHook = removeJSON(func(root *jsonValue) *jsonValue { return firstHook(startHooks(root), isOwnCommand) })

// isDevRites recognises the hooks with which DevRites used to police writers.
// They outlive the commands that they call, and then block every edit.
func isDevRites(command string) bool {
	return slices.ContainsFunc([]string{"devrites-engine hook ", ".claude/hooks/devrites-", ".codex/hooks/devrites-"},
		func(sign string) bool { return strings.Contains(command, sign) })
}

var removeDevRites = removeJSON(func(root *jsonValue) *jsonValue {
	return firstHook(hooksOf(root.get("hooks").items()...), isDevRites)
})

func devRitesCommands(content string) (commands []string) {
	root, _ := parseJSON(strings.TrimPrefix(content, bom))
	for _, hook := range hooksOf(root.get("hooks").items()...) {
		if command := hook.get("command").text(); isDevRites(command) {
			commands = append(commands, command)
		}
	}
	return commands
}
