package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/turns"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// runLaterStages runs the build jobs, then all the rest as one group.
func (r *run) runLaterStages(ctx context.Context) {
	if r.plan.HasToRun() {
		r.plan.Survey.Tree.Settle()
	}
	for _, stages := range [][]config.Stage{{config.Build}, {config.Check, config.Test, config.Standards}} {
		if r.isStopped(ctx) {
			return
		}
		var waiting []*plan.Node
		for _, node := range r.plan.Nodes {
			switch {
			case !slices.Contains(stages, node.Job.Stage) || r.ended[node.Job] != nil:
			case node.Action == plan.Replay:
				r.finish(r.replay(node))
			case node.Action == plan.Run:
				waiting = append(waiting, node)
			}
		}
		if r.isStopped(ctx) {
			return // A replayed standard has missed its limit.
		}
		slices.SortStableFunc(waiting, r.byUrgency)
		r.runGroup(ctx, waiting, r.start.Config.Gate.MaxParallel)
	}
}

func (r *run) isStopped(ctx context.Context) bool {
	return ctx.Err() != nil || r.firstRed != nil && r.start.Config.Gate.FailFast && !r.KeepGoing
}

// byUrgency puts smoke first, then what failed last time, then the slowest.
func (r *run) byUrgency(a, b *plan.Node) int {
	rank := func(node *plan.Node) int {
		switch {
		case node.Job.Name == config.Smoke:
			return 0
		case r.history.Jobs[node.Job.Name].Failed:
			return 1
		default:
			return 2
		}
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(r.history.Jobs[b.Job.Name].Duration, r.history.Jobs[a.Job.Name].Duration))
}

// runGroup starts each job once its dependencies have passed, width at a time.
func (r *run) runGroup(parent context.Context, waiting []*plan.Node, width int) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	slot := r.queueForTestSlot(ctx, waiting)
	defer slot.giveUp(cancel)
	finished, running := make(chan *ending), 0
	for {
		waiting = slices.DeleteFunc(waiting, func(node *plan.Node) bool {
			ready, doomed := r.readiness(node)
			switch {
			case ctx.Err() != nil && !doomed:
				r.finish(&ending{node: node, step: stepOf(node, result.Cancelled)})
			case doomed:
				r.finish(&ending{node: node, step: stepOf(node, result.Skipped)})
				slot.jobEnded(node)
			case !ready || running == width || node.Job.Stage == config.Test && slot.arrival != nil:
				return false
			default:
				running++
				producer := r.producerOf(node)
				go func() { finished <- r.runJob(ctx, node, producer) }()
			}
			return true
		})
		if running == 0 && len(waiting) == 0 {
			return
		} else if running == 0 && (slot.arrival == nil || ctx.Err() != nil) {
			continue // What is left depends on a job that has just been skipped.
		}
		select {
		case slot.turn = <-slot.arrival:
			slot.arrival = nil
		case end := <-finished:
			running--
			r.finish(end)
			if slot.jobEnded(end.node); r.isStopped(ctx) {
				cancel()
			}
		}
	}
}

func (r *run) readiness(node *plan.Node) (ready, doomed bool) {
	ready = true
	for _, dep := range node.Deps {
		end := r.ended[dep.Job]
		if end != nil && !end.step.Outcome.Passed() {
			return false, true
		}
		ready = ready && end != nil
	}
	return ready, false
}

func (r *run) producerOf(node *plan.Node) *ending {
	if node.Producer == nil {
		return nil
	}
	return r.ended[node.Producer.Job]
}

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
	request := turns.Request{Admin: repo.Admin, Entry: adminstate.TestSlots, Slots: r.start.Config.Gate.ConcurrentTestRuns, Dir: repo.Root, NoWait: true}
	if slot.testsLeft == 0 || request.Slots == 0 {
		return slot
	}
	// Slots are advisory: with any error but a queue, the tests go ahead.
	var err error
	if slot.turn, err = r.x.Turns.Take(ctx, request); result.Is(err, result.Busy) {
		arrival := make(chan *turns.Turn, 1)
		slot.arrival, request.NoWait = arrival, false
		go func() {
			turn, _ := r.x.Turns.Take(ctx, request)
			arrival <- turn
		}()
	}
	return slot
}

func (s *testSlot) jobEnded(node *plan.Node) {
	if node.Job.Stage == config.Test {
		if s.testsLeft--; s.testsLeft == 0 {
			s.turn.End()
		}
	}
}

func (s *testSlot) giveUp(stopWaiting func()) {
	if s.arrival != nil {
		stopWaiting()
		s.turn = <-s.arrival
	}
	s.turn.End()
}
