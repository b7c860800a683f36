package placeholder

import "testing"

func TestOnlyWholeWordsAreFilled(t *testing.T) {
	for command, want := range map[string]string{
		`lint {files}`:                       `lint X`,
		`a "{files}" && b '{files}'`:         `a X && b X`,
		`test -z "$(gofmt -l {files})"`:      `test -z "$(gofmt -l X)"`,
		"test -z \"`gofmt -l {files}`\"":     "test -z \"`gofmt -l X`\"",
		`for f in {files}; do é "$f"; done`:  `for f in X; do é "$f"; done`,
		`f() { lint "$@"; }; f {files}`:      `f() { lint "$@"; }; f X`,
		"echo ${files} # all of {files}\nls": "echo ${files} # all of {files}\nls",
	} {
		if got, err := Files.Replace(command, "X"), Files.Check(command); got != want || err != nil {
			t.Errorf("%s became %s (%v)", command, got, err)
		}
	}
}

func TestAPlaceholderThatCannotBeFilledIsRefused(t *testing.T) {
	for _, command := range []string{
		`sh -c 'lint {files}'`, `sh -c "lint {files}"`, `lint --only={files}`, `f() { lint {files}; }; f`,
		"cat <<END\n{files}\nEND", `lint "{files}`,
	} {
		if Files.Check(command) == nil {
			t.Errorf("%s was accepted", command)
		}
	}
}

func TestAppendGoesAfterTheLastWord(t *testing.T) {
	for command, want := range map[string]string{
		"pytest":                  "pytest X",
		"cd a && pytest -q\n":     "cd a && pytest -q X\n",
		"pytest; # the suite":     "pytest X; # the suite",
		"setup\npytest >log 2>&1": "setup\npytest X >log 2>&1",
	} {
		if got := Append(command, "X"); got != want {
			t.Errorf("%q became %q", command, got)
		}
	}
}
