package render

import (
	"strings"
	"testing"
)

func TestATableIsCutOnlyOnATerminal(t *testing.T) {
	note := strings.Repeat("x", 100)
	for terminal, want := range map[bool]string{true: "name  " + note[:73] + "…\n", false: "name  " + note + "\n"} {
		var out strings.Builder
		page := &Page{out: &out, fd: -1, terminal: terminal}
		page.Table(nil, [][]Span{{{Text: "name"}, {Text: note}}})
		if out.String() != want {
			t.Errorf("terminal=%v: got %q, want %q", terminal, out.String(), want)
		}
	}
}
