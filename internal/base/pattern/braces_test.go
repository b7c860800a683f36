package pattern

import (
	"strings"
	"testing"
)

func TestBracesStandForEachChoiceAndForThemselves(t *testing.T) {
	for line, want := range map[string][]string{
		"*.{ts,tsx}":     {"a.ts", "d/a.tsx", "a.{ts,tsx}", "!a.t"},
		"{a,b/{c,d}}/x":  {"a/x", "b/c/x", "b/d/x", "!b/x"},
		"x{,.min}.js":    {"x.js", "x.min.js"},
		"{single}":       {"{single}", "!single"},
		`\{a,b}`:         {"{a,b}", "!a"},
		"{a,b":           {"{a,b", "!a"},
		Literal("{a,b}"): {"{a,b}", "!a"},
	} {
		for _, path := range want {
			path, refused := strings.CutPrefix(path, "!")
			if Compile([]string{line}).Matches(path) == refused {
				t.Errorf("that %s matches %s is %v", line, path, refused)
			}
		}
	}
	if CompileFile([]byte("{a,b}")).Matches("a") || CompileGitignore("{a,b}").Matches("a") {
		t.Error("braces were expanded in a file that has Git's syntax")
	}
	if got := len(Expand(strings.Repeat("{a,b}", 60))); got != MaxExpansions+1 {
		t.Errorf("a huge group gave %d patterns", got)
	}
}
