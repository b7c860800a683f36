package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/result"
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
	failsFast := r.start.Config.Gate.FailFast && !r.KeepGoing
	return ctx.Err() != nil || failsFast && r.firstRed != nil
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
	finished := make(chan *ending)
	running := 0
	// dispatch starts a job or gives it up, and reports false if it has to wait.
	dispatch := func(node *plan.Node) bool {
		ready, doomed := r.readiness(node)
		switch {
		case doomed:
			r.finish(endingOf(node, result.Skipped))
			slot.jobEnded(node)
		case ctx.Err() != nil:
			r.finish(endingOf(node, result.Cancelled))
		case !ready || running == width || slot.holdsBack(node):
			return false
		default:
			running++
			producer := r.producerOf(node)
			go func() { finished <- r.runJob(ctx, node, producer) }()
		}
		return true
	}
	for {
		waiting = slices.DeleteFunc(waiting, dispatch)
		if running == 0 && len(waiting) == 0 {
			return
		}
		if running == 0 && (slot.arrival == nil || ctx.Err() != nil) {
			continue // What is left depends on a job that has just been skipped.
		}
		select {
		case turn := <-slot.arrival:
			slot.arrived(turn)
		case end := <-finished:
			running--
			r.finish(end)
			slot.jobEnded(end.node)
			if r.isStopped(ctx) {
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
