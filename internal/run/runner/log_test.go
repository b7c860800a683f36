package runner

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/git-discern/git-discern/internal/base/result"
)

// logOf is the closed log of commands that printed the outputs.
func logOf(t *testing.T, outputs ...[]byte) *log {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	runner := New(result.Silent{})
	t.Cleanup(runner.Close)
	l := &log{runner: runner, name: "job"}
	for _, output := range outputs {
		l.beginCommand()
		// This size divides no limit, so chunks straddle each of them.
		for chunk := range slices.Chunk(output, chunkBytes-7) {
			l.add(chunk)
		}
	}
	l.close()
	return l
}

func TestALogKeepsBothEnds(t *testing.T) {
	printed := make([]byte, 3*keptBytes+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(printed)
	for _, size := range []int{1, keptBytes + 1, 2 * keptBytes, len(printed)} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			want, omitted := printed[:size], size-2*keptBytes
			if omitted > 0 {
				want = slices.Concat(printed[:keptBytes], fmt.Appendf(nil, "\n[… %d bytes left out …]\n", omitted), printed[size-keptBytes:size])
			}
			l := logOf(t, printed[:size])
			if got, err := os.ReadFile(l.path); err != nil || !bytes.Equal(got, want) || l.isWhole() != (omitted <= 0) {
				t.Errorf("kept %d bytes, want %d; whole: %v; %v", len(got), len(want), l.isWhole(), err)
			}
		})
	}
}

func TestExcerpt(t *testing.T) {
	noise := strings.Repeat("ok fine\n", 10000)
	for name, c := range map[string]struct{ output, has string }{
		"short":            {"\x1b[31mred\x1b[0m\n10%\r100%\n", "red\n100%\n"},
		"trouble midway":   {noise + "before\n--- FAIL: TestX\nbecause\n" + noise, "before\n--- FAIL: TestX\nbecause\n"},
		"no sign":          {"the start\n" + noise, "the start\n"},
		"the end":          {noise + "the end\n", "the end\n"},
		"one long line":    {strings.Repeat("é", 50000), "éé"},
		"grows if escaped": {strings.Repeat("\x01", 10000), `\x01`},
	} {
		got := excerpt(logOf(t, []byte("ERROR in an earlier command\n"), []byte(c.output)))
		if !strings.Contains(got, c.has) || strings.Contains(got, "earlier") || len(got) > maxExcerptBytes || !utf8.ValidString(got) {
			t.Errorf("%s: %d bytes: %.200q", name, len(got), got)
		}
	}
}
