package cache

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[Pass](t, "state/results/*/*")
	recordtest.OpensWhole[Failure](t, "state/failures/*/*")
	recordtest.OpensWhole[History](t, "state/job-history.json")
}
