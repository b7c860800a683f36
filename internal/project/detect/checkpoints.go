package detect

import (
	"fmt"
	"slices"
	"strings"
)

// A testStyle is how one stack's tests are told apart, skipped and declared.
type testStyle struct {
	stack string
	// paths is a TOML list, and the others are regular expressions for a line.
	paths, skip, test string
}

var testStyles = []testStyle{
	{"go", `["*_test.go"]`, `\.Skip(f|Now)?\(|^//go:build`, `^func (Test|Fuzz|Example)`},
	{
		"node", `["*.test.*", "*.spec.*", "__tests__/", "test/", "tests/"]`,
		`\.(skip|skipIf|only|todo|fixme)\b|\b(xit|xtest|xdescribe|fit|fdescribe)\(|\b(skip|only|todo): *true`, `^\s*[xf]?(it|test)(\.\w+)*\(`,
	},
	{"rust", `["*.rs"]`, `#\[(cfg_attr\(.*)?ignore\b`, `#\[(\w+::)?test\b`},
	{
		"python", `["test_*.py", "*_test.py", "tests.py", "conftest.py"]`,
		`\b(pytest|mark|unittest)\.(skip|xfail|importorskip|expectedFailure)|@skip|\.skipTest\(|collect_ignore`, `^\s*(async )?def test`,
	},
}

// Checkpoints writes, as TOML, the questions to ask of the tests of each stack at the root.
func Checkpoints(files Files) string {
	const table = "\n[checkpoints.%s-%s]\nquestion = %q\npaths = %s\n%s = '%s'\n"
	var toml strings.Builder
	for _, stack := range Stacks() {
		at := slices.IndexFunc(testStyles, func(style testStyle) bool { return style.stack == stack.Name })
		isUsed := slices.ContainsFunc(stack.Markers, func(marker string) bool {
			_, found := files(marker)
			return found
		})
		if at >= 0 && isUsed {
			style := testStyles[at]
			fmt.Fprintf(&toml, table, stack.Name, "skipped-tests", "Why is a test skipped or singled out?", style.paths, "adds_matching", style.skip)
			fmt.Fprintf(&toml, table, stack.Name, "removed-tests", "Why is a test removed or renamed?", style.paths, "removes_matching", style.test)
		}
	}
	if _, found := files("package.json"); found {
		fmt.Fprintf(&toml, table, "node", "scripts", "Does the script still check as much?", `["package.json"]`,
			"removes_matching", `"(test|lint|typecheck|check)(:[^"]*)?"\s*:`)
	}
	return toml.String()
}
