package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["need"] = func(ts *testscript.TestScript, _ bool, programs []string) {
		for _, program := range programs {
			if _, err := exec.LookPath(program); err != nil {
				lacking(scriptT(ts), program)
			}
		}
	}
	commands["need-file"] = func(ts *testscript.TestScript, _ bool, paths []string) {
		if _, err := os.Stat(paths[0]); err != nil {
			lacking(scriptT(ts), paths[0])
		}
	}
	commands["current-git"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		dir := os.Getenv("E2E_CURRENT_GIT")
		if dir == "" {
			lacking(scriptT(ts), "E2E_CURRENT_GIT, the bin directory of a current Git,")
		}
		ts.Setenv("PATH", binDir+":"+dir+":"+ts.Getenv("PATH"))
	}
}

// scriptKey finds a script's test among its values.
type scriptKey struct{}

func scriptT(ts *testscript.TestScript) testscript.T {
	t, _ := ts.Value(scriptKey{}).(testscript.T)
	return t
}

// An ender is a Go test or a script.
type ender interface {
	Skip(...any)
	Fatal(...any)
}

// lacking ends a test that cannot run here. .ci/run installs everything, so there nothing may be missing.
func lacking(t ender, what string) {
	if os.Getenv("E2E_REQUIRE_TOOLS") != "" {
		t.Fatal(what + " is missing")
	}
	skipFor(t, what)
}

// skipFor also says what is missing where `make test` shows it, since a skip is silent without -v.
func skipFor(t ender, what string) {
	if _, said := saidMissing.LoadOrStore(what, true); !said {
		fmt.Println("skipped some tests: " + what + " is missing")
	}
	t.Skip(what + " is missing")
}

var saidMissing sync.Map
