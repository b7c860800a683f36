package e2e

import (
	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["flagged"], commands["unflagged"] = checkFlagged, checkFlagged }

// checkFlagged is `flagged NAME SCRIPT FLAG` or `unflagged NAME SCRIPT`: a task commits what the script does,
// and then has that flag and needs approval, or has none. No job runs.
func checkFlagged(ts *testscript.TestScript, _ bool, args []string) {
	runShell(ts, false, []string{
		`cd "$(git discern start ` + args[0] + `)"; ` + args[1] + "; rm -f *.old; git add -A; git commit -qm Change",
	})
	ts.Check(ts.Exec("git", "discern", "review", args[0], "--json"))
	if len(args) == 2 {
		checkJSON(ts, false, []string{"data.flags=[]", "data.approval_needed=false"})
		return
	}
	checkJSON(ts, false, []string{`data.flags~"name":"` + args[2] + `"`})
	_ = ts.Exec("git", "discern", "accept", args[0], "--json")
	checkJSON(ts, false, []string{"error=approval_needed"})
}
