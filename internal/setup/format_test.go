package setup

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[originals](t, "state/host-originals.json")
	recordtest.OpensWhole[bool](t, "state/setup-started.json")
}
