package gate

import (
	"context"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/turns"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A testSlot is this run's place under gate.concurrent_test_runs. Only test
// jobs wait for it.
type testSlot struct {
	// arrival is nil once there is nothing to wait for.
	arrival   chan *turns.Turn
	turn      *turns.Turn
	testsLeft int
}

func (r *run) queueForTestSlot(ctx context.Context, nodes []*plan.Node) *testSlot {
	slot, repo := &testSlot{}, r.project.Repo
	for _, node := range nodes {
		if node.Job.Stage == config.Test {
			slot.testsLeft++
		}
	}
	request := turns.Request{
		Admin: repo.Admin, Entry: adminstate.TestSlots, Slots: r.start.Config.Gate.ConcurrentTestRuns, Dir: repo.Root, NoWait: true,
	}
	if slot.testsLeft == 0 || request.Slots == 0 {
		return slot
	}
	// Slots are advisory: with any error but a queue, the tests go ahead.
	turn, err := r.x.Turns.Take(ctx, request)
	if !result.Is(err, result.Busy) {
		slot.turn = turn
		return slot
	}
	request.NoWait = false
	arrival := make(chan *turns.Turn, 1)
	go func() {
		turn, _ := r.x.Turns.Take(ctx, request)
		arrival <- turn
	}()
	slot.arrival = arrival
	return slot
}

func (s *testSlot) holdsBack(node *plan.Node) bool {
	return s.arrival != nil && node.Job.Stage == config.Test
}

func (s *testSlot) arrived(turn *turns.Turn) {
	s.arrival = nil
	s.turn = turn
	s.endIfUnused()
}

func (s *testSlot) jobEnded(node *plan.Node) {
	if node.Job.Stage == config.Test {
		s.testsLeft--
		s.endIfUnused()
	}
}

func (s *testSlot) endIfUnused() {
	if s.testsLeft == 0 {
		s.turn.End()
	}
}

func (s *testSlot) giveUp(stopWaiting func()) {
	if s.arrival != nil {
		stopWaiting()
		s.turn = <-s.arrival
	}
	s.turn.End()
}
