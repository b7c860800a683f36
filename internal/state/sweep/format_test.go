package sweep

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[cursor](t, "state/sweep-cursor.json")
}
