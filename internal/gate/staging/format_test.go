package staging

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[remembered](t, "state/staged-copy.json")
}
