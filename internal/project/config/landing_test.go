package config

import (
	"slices"
	"strings"
	"testing"
)

func TestCheckpointsNeverStopAConfigFromLoading(t *testing.T) {
	for source, hint := range map[string]string{
		"checkpoints = 1":                                         "expected a table",
		"[[checkpoints]]\nname = 'a'":                             "expected a table",
		"[checkpoints]\nmode = 'stop'":                            "checkpoints.mode: expected a table",
		"[checkpoints.a]\npaths = 'a'\nmin_changed_files = 3":     "ignores: checkpoints.a.min_changed_files",
		"[checkpoints.a]\npath = 'a'":                             `did you mean "paths"`,
		"[checkpoints.a]\nquestion = 'Why?'":                      "watches nothing",
		"[checkpoints.a]\npaths = 'a'\nadds_matching = 'skip('":   "discern.toml:3: checkpoints.a.adds_matching: error parsing",
		"[checkpoints.a]\npaths = 'a'\nquestion = ['one', 'two']": "expected a string",
		"[checkpoint.a]\npaths = 'a'":                             `did you mean "checkpoints"`,
		"[branding]\ncolour = 'red'":                              "ignores: branding",
	} {
		if c := mustParse(t, source); !strings.Contains(strings.Join(c.Hints, "\n"), hint) {
			t.Errorf("%q: wanted the hint %q, got %q", source, hint, c.Hints)
		}
	}
}

func TestACheckpointThatCannotBeReadWatchesAllOfItsPaths(t *testing.T) {
	c := mustParse(t, "[checkpoints.a]\npaths = '*.go'\nadds_matching = ['fine', 'skip(']")
	if len(c.Checkpoints) != 1 || c.Checkpoints[0].Adds != nil {
		t.Errorf("%+v", c.Checkpoints)
	}
}

func TestAMistakeInLandingIsAnError(t *testing.T) {
	for _, source := range []string{"landing.approval = 'flaged'", "landing.aproval = 'always'", "landing.via = 'pr'"} {
		if _, err := Parse([]byte(source)); err == nil {
			t.Errorf("%q loads", source)
		}
	}
}

func TestOutlinesDifferOnlyInValues(t *testing.T) {
	outline := func(source string) Outline { return (&Config{Source: []byte(source)}).Outline() }
	was := outline("[share]\nremote = 'origin' # ours\n[share.more]\na = 1\nb = ['x', 'y']")
	for source, want := range map[string][]string{
		"share = { more = { b = [\"x\", \"y\"], a = 1 }, remote = \"origin\" }":     nil,
		"share = { more = { b = ['y', 'x'], a = 1 }, remote = 'origin', url = '' }": {"share.more", "share.url"},
		"":         {"share.more", "share.remote"},
		"not toml": {"share.more", "share.remote"},
	} {
		if got := was.Differences(outline(source), "share"); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", source, got, want)
		}
	}
}
