package pin

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[pinIntent](t, "state/pin-intent.json")
}
