package render

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/git-discern/git-discern/internal/base/result"
)

func FuzzAnnotation(f *testing.F) {
	f.Add("short", 1)
	f.Add("100% ##[error]\r\n", 900)
	f.Add("日本語\xff", 5000)
	f.Fuzz(func(t *testing.T, piece string, times int) {
		long := strings.Repeat(piece, min(max(times, 0), 5000))
		line := annotation(result.Diagnostic{Tool: long, Path: long, Message: "first", Output: long + "last"})
		if len(line) >= annotationBytes || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n") || strings.Contains(line, "##[") {
			t.Fatalf("%d bytes: %q", len(line), line)
		}
		message, err := url.PathUnescape(strings.SplitN(line, "::", 3)[2])
		if err != nil || !strings.HasPrefix(message, "first\n") || !strings.HasSuffix(message, "last") {
			t.Fatalf("the message reads back as %q, %v", message, err)
		}
	})
}

func TestNoLineIsACommand(t *testing.T) {
	got := withoutCommands("a ##[group]b\n  ::add-mask::c\nstd::vector\n")
	if want := "a ## [group]b\n  : :add-mask::c\nstd::vector\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
