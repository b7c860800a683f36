package scratch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
)

// FuzzReadUpdates holds that input is refused, or that every line of it is
// gated: none is dropped, and only ids reach Git's command line.
func FuzzReadUpdates(f *testing.F) {
	one, zero, long := strings.Repeat("a", 40), strings.Repeat("0", 40), strings.Repeat("b", 64)
	for _, seed := range []string{
		"", "\n \n", "three short fields\n",
		"refs/heads/main " + one + " refs/heads/main " + zero + "\n",
		"(delete) " + zero + " refs/heads/old " + one + "\nHEAD " + one + " refs/tags/v1 " + zero,
		"main@{1 day ago} " + long + " refs/heads/\u00a0 " + long + "\r\n",
		"HEAD --all refs/heads/main " + one + "\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		updates, err := ReadUpdates(strings.NewReader(input))
		if err != nil {
			if !result.Is(err, result.Usage) || updates != nil {
				t.Fatalf("got %v with %v", updates, err)
			}
			return
		}
		lines := slices.DeleteFunc(strings.Split(input, "\n"), func(line string) bool { return strings.Trim(line, " \r") == "" })
		if len(lines) != len(updates) {
			t.Fatalf("%d lines gave %d updates", len(lines), len(updates))
		}
		var again strings.Builder
		for _, update := range updates {
			if !git.IsID(string(update.New)) || !git.IsID(string(update.Old)) {
				t.Fatalf("%q has something other than ids", update)
			}
			fmt.Fprintln(&again, "HEAD", update.New, update.Ref, update.Old)
		}
		if reread, err := ReadUpdates(strings.NewReader(again.String())); err != nil || !slices.Equal(reread, updates) {
			t.Fatalf("%q was read again as %q, %v", updates, reread, err)
		}
	})
}
