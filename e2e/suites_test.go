package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// E2E_SUITE splits the tests in two. `make test` runs the quick suite, which needs only Go and Git,
// and `make test-all` adds the slow one. Without the variable, both run.
const (
	quickSuite = "quick"
	slowSuite  = "slow"
)

// slowTests match the start of the names of the slow suite's Go tests.
var slowTests = []string{
	"TestFault",
	"TestCommitsHoldWhatWasJudged",
	"TestRandomHistories$",
	"TestRandomLandings",
	"TestRandomReads",
	"TestRemovalLosesNothing",
	"TestUpgrade",
	"TestTheReleases",
	"TestARenameThatChangesOnlyCase",
	"TestSigningAsksOnTheTerminal",
	"TestCargo",
	"TestUV",
	"TestImport",
}

// slowCommands put a script in the slow suite. Each asks for an outside program, but for `slow`, which only marks it.
var slowCommands = []string{
	"slow", "need", "need-file", "current-git", "node-modules", "release-clone",
	"postgres", "bazel-remote", "seaweedfs", "nginx", "team",
}

func init() {
	commands["slow"] = func(*testscript.TestScript, bool, []string) {}
}

// selectSuite narrows the Go tests to the chosen suite. TestScripts belongs to both.
func selectSuite() error {
	flag.Parse()
	slow := "^(" + strings.Join(slowTests, "|") + ")"
	switch chosen := os.Getenv("E2E_SUITE"); chosen {
	case "":
		return nil
	case quickSuite:
		return flag.Set("test.skip", slow)
	case slowSuite:
		return flag.Set("test.run", slow+"|^TestScripts$")
	default:
		return fmt.Errorf("E2E_SUITE is %q; use %s or %s", chosen, quickSuite, slowSuite)
	}
}

// scriptsByArea lists the scripts of the chosen suite.
func scriptsByArea() (map[string][]string, error) {
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil {
		return nil, err
	}
	chosen := os.Getenv("E2E_SUITE")
	slowLine := regexp.MustCompile(`(?m)^(\[.*\] )?(` + strings.Join(slowCommands, "|") + `)( |$)`)
	areas := map[string][]string{}
	for _, path := range scripts {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		script, _, _ := strings.Cut(string(content), "\n-- ")
		suite := quickSuite
		if slowLine.MatchString(script) {
			suite = slowSuite
		}
		if chosen == "" || chosen == suite {
			area := filepath.Base(filepath.Dir(path))
			areas[area] = append(areas[area], path)
		}
	}
	return areas, nil
}
