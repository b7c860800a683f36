package locks

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[Holder](t, "state/[glw]*.lock")
	recordtest.OpensWhole[Holder](t, "state/*-slots/*")
}
