package receipt

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[Receipt](t, "state/*-receipt.json", "context")
	recordtest.OpensWhole[Receipt](t, "note")
}
