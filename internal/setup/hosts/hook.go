package hosts

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// hookCommand must never change: Codex asks for approval again when it does.
const hookCommand = "git discern worktree ensure"

// putHook adds the SessionStart hook, which both hosts spell alike.
func putHook(timeout time.Duration) edit {
	seconds := int64(timeout.Seconds())
	return editJSON(func(source string, root *jsonValue) (string, *flaw) {
		for _, hook := range hooksOf(root.get("hooks").get("SessionStart")) {
			switch command := hook.get("command").text(); {
			case command == hookCommand:
				return hook.get("timeout").raise(source, seconds), nil
			case strings.Contains(command, "discern worktree ensure"):
				return source, nil // Someone has wrapped it.
			}
		}
		const group = "{\n\t\"hooks\": [\n\t\t{\n\t\t\t\"type\": \"command\",\n\t\t\t\"command\": %s,\n\t\t\t\"timeout\": %d\n\t\t}\n\t]\n}"
		return addJSON(source, root, fmt.Sprintf(group, quote(hookCommand), seconds),
			jsonStep{"hooks", jsonObject}, jsonStep{"SessionStart", jsonArray})
	})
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

var removeHook = removeJSON(func(root *jsonValue) *jsonValue {
	return firstHook(hooksOf(root.get("hooks").get("SessionStart")), func(command string) bool { return command == hookCommand })
})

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
