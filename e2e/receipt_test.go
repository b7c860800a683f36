package e2e

import (
	"encoding/json"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["receipt"] = checkReceipt }

// checkReceipt is `receipt STATUS` or `receipt withheld REASON [FILE…]`: run a
// green `done`, and check what became of its receipt.
func checkReceipt(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "discern", "done", "--json"))
	wanted := []string{"data.receipt.status=" + args[0]}
	if len(args) > 1 {
		wanted = append(wanted, "data.receipt.reason="+args[1])
	}
	if len(args) > 2 {
		files, err := json.Marshal(args[2:])
		ts.Check(err)
		wanted = append(wanted, "data.receipt.files="+string(files))
	}
	checkJSON(ts, false, wanted)
}
