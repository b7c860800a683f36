package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/pattern"
)

func TestAPatternMayIgnoreCase(t *testing.T) {
	c := mustParse(t, `jobs.lint = { run = "a", files = [":(icase)*.{r,[c-d]x}", "!:(icase)skip.*", "*.go"] }`)
	got := pattern.Compile(c.Job("lint").Files).Filter(strings.Fields("a.r b.R c.Dx e.ex SKIP.r f.go g.GO"))
	if want := strings.Fields("a.r b.R c.Dx f.go"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
