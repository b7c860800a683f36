package e2e

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["readme"] = pasteReadme }

// pasteReadme is `readme HEADING [TEXT]`: run, in one shell, the blocks of that
// section of the README, or only those that hold TEXT.
func pasteReadme(ts *testscript.TestScript, negated bool, args []string) {
	_, section, _ := strings.Cut(ts.ReadFile(filepath.Join(sourceDir, "README.md")), "\n## "+args[0]+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	script := ""
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		if len(args) == 1 || strings.Contains(block[1], args[1]) {
			script += block[1]
		}
	}
	if script == "" {
		ts.Fatalf("the README has no such block")
	}
	// The shell overlooks a failure on the left of &&, so each line's status is tested.
	runShell(ts, negated, []string{regexp.MustCompile(`(?m).+`).ReplaceAllString(script, "$0\ntest $$? = 0")})
}
