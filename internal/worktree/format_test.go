package worktree

import (
	"testing"

	"github.com/git-discern/git-discern/internal/state/record/recordtest"
)

func TestReleasedFormatsOpen(t *testing.T) {
	recordtest.OpensWhole[readiness](t, "state/readiness.json")
	recordtest.OpensWhole[intent](t, "state/worktree-intents/*")
}
