package doctor

import (
	"strings"
	"testing"
)

func TestProgramsOf(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...":                        "go",
		"CI=1 A='b c' npm test":                "npm",
		"a && b | c; d\ne # f":                 "a,b,c,d,e",
		`"./my tool" x; 'it''s' y`:             "./my tool,its",
		"echo 'a; b' > c; test -f d; [ -f e ]": "",
		"exec a; exec >log":                    "a",
		"a || b; c":                            "c",
		"! a; b":                               "b",
		"if a; then b; fi; c":                  "c",
		"$CC x; ~/bin/a; ./b*; $(c) d":         "",
		"a && cd web && ./b":                   "a",
		"cd web || exit; ./b":                  "",
		"(cd web && ./a); { b; }":              "b",
		"x=$(cd web && pwd); a":                "a",
		". .venv/bin/activate && pytest":       "",
		"export PATH=bin:$PATH; a":             "",
		"PATH=bin a":                           "",
		"export CI=1; a":                       "a",
		"f() { a; }; f; b":                     "b",
		"> log":                                "",
		"cat <<EOF\na\nEOF":                    "cat",
	} {
		programs, err := programsOf(command)
		if got := strings.Join(programs, ","); err != nil || got != want {
			t.Errorf("%q runs %q (%v), want %q", command, got, err, want)
		}
	}
	if _, err := programsOf("echo 'open"); err == nil {
		t.Error("an open quote passed")
	}
}
