package gate

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/schedule"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A testSlot is a run's turn under gate.concurrent_test_runs. Slots are
// advisory: after any error but a queue, the tests go ahead.
type testSlot struct {
	locks   *locks.Locks
	request locks.Request
}

// newTestSlot returns nil where the config sets no cap.
func newTestSlot(own *locks.Locks, s *view.Checkout) schedule.Slot {
	repo, slots := s.Project.Repo, s.Config.Gate.ConcurrentTestRuns
	if slots == 0 {
		return nil
	}
	return testSlot{own, locks.Request{Admin: repo.Admin, Entry: adminstate.TestSlots, Slots: slots, Dir: repo.Root}}
}

func (s testSlot) Try() (release func(), taken bool) {
	s.request.NoWait = true
	held, err := s.locks.Take(context.Background(), s.request)
	return held.Release, !result.Is(err, result.Busy)
}

func (s testSlot) Wait(ctx context.Context) (release func()) {
	held, _ := s.locks.Take(ctx, s.request)
	return held.Release
}
