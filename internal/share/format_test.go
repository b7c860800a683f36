package share

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[chosenKey](t, "state/share-key.json")
	recordtest.OpensWhole[gaps](t, "state/share-gaps.json")
}
