package e2e

import (
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["paste"], commands["stacked"] = pasteAdvice, makeStackedTask }

// pasteAdvice is `[!] paste PATH`: run, in a shell, the command with which the
// advice at PATH in the last stdout ends.
func pasteAdvice(ts *testscript.TestScript, negated bool, args []string) {
	advice := jsonValue(ts, args[0])
	at := strings.LastIndex(": "+advice, ": git ")
	if at < 0 {
		ts.Fatalf("there is no command in: %s", advice)
	}
	ts.Logf("$ %s", advice[at:])
	runShell(ts, negated, []string{advice[at:]})
}

// makeStackedTask is `stacked NAME FROM SCRIPT`: start a task from another or from
// a revision, commit what the script does there, and pass its gate.
func makeStackedTask(ts *testscript.TestScript, _ bool, args []string) {
	const script = `cd "$(git discern start "$1" --from "$2")"; eval "$3"
		git add --all; git commit --quiet --message "Do $1"; git discern done --require-receipt`
	runShell(ts, false, append([]string{script, "sh"}, args...))
}
