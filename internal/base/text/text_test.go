package text

import (
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func expectAll[In comparable](t *testing.T, word func(In) string, cases map[In]string) {
	t.Helper()
	for in, want := range cases {
		if got := word(in); got != want {
			t.Errorf("%#v became %q, want %q", in, got, want)
		}
	}
}

func TestShellQuoteMakesOneWord(t *testing.T) {
	for _, word := range []string{"", "a/b.c", "a b", "it's", `"\`, "$(exit 1)", "`exit 1`", "a\nb", "*", "~", "#", "a=b", "a;b", "é"} {
		out, err := exec.Command("sh", "-c", `set -- `+ShellQuote(word)+`; printf %s "$#:$1"`).Output()
		if err != nil || string(out) != "1:"+word {
			t.Errorf("%q came back as %q, %v", word, out, err)
		}
	}
}

func TestEscaping(t *testing.T) {
	expectAll(t, Line, map[string]string{"é 日本": "é 日本", "a\n\t\x1b": `a\n\t\x1b`, "\xff": `\xff`, "\u202e\u009b": `\u202e\u009b`})
	expectAll(t, Block, map[string]string{"a\n\t\r": "a\n\t\\r"})
	expectAll(t, Plain, map[string]string{
		"\x1b[1;31mred\x1b(B\x1b[m": "red", "\x1b]8;;target\x1b\\link\x1b]8;;\a": "link",
		"1%\r99%\r\nnext": "99%\nnext", "cut\x1b": "cut", "cut\x1b(": "cut", "\x1b]open\nkept": "\nkept",
	})
}

func FuzzPlain(f *testing.F) {
	f.Add("\x1b[31ma\x1b]0;t\a\r\n\x1b(\xff\x1b[")
	f.Fuzz(func(t *testing.T, output string) {
		got := Plain(output)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q is not inert", got)
		}
	})
}

func TestWording(t *testing.T) {
	expectAll(t, Duration, map[time.Duration]string{
		999 * time.Millisecond: "999ms", 1500 * time.Millisecond: "1.5s", 61 * time.Second: "1m01s", 90 * time.Minute: "1h30m", 72 * time.Hour: "3d",
	})
	expectAll(t, Number, map[float64]string{0: "0", 100: "100", 84.20004: "84.2", -0.00012345678: "-0.0001235"})
	expectAll(t, Exact, map[float64]string{84.20004: "84.20004", 1e6: "1000000", 1e20: "1e+20"})
	expectAll(t, func(n int) string { return Count(n, "branch") }, map[int]string{0: "0 branches", 1: "1 branch"})
	expectAll(t, func(s string) string { return Names(strings.Split(s, "")) }, map[string]string{"a\n": `a, \n`, "abcdefg": "a, b, c, d, e and 2 more"})
}

func TestNearest(t *testing.T) {
	expectAll(t, func(typed string) string {
		nearest, _ := Nearest(typed, []string{"done", "drop", "standards"})
		return nearest
	}, map[string]string{"dnoe": "done", "DROP": "drop", "standrd": "standards", "deploy": "", "": ""})
}
