package e2e

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["task"] = makeTask }

// makeTask is `task NAME FILE=LINE…`: start a task, commit the files there, and
// pass its gate. The script stays where it is.
func makeTask(ts *testscript.TestScript, _ bool, args []string) {
	here := ts.MkAbs(".")
	ts.Check(ts.Exec("git", "discern", "start", args[0]))
	ts.Check(ts.Chdir(strings.TrimSpace(ts.ReadFile("stdout"))))
	for _, arg := range args[1:] {
		name, line, _ := strings.Cut(arg, "=")
		ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(line+"\n"), 0o644))
	}
	commitAll(ts, false, []string{"Do", args[0]})
	ts.Check(ts.Exec("git", "discern", "done", "--require-receipt"))
	ts.Check(ts.Chdir(here))
}
