package logbook

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[Run](t, "state/logbook/*.jsonl")
}
