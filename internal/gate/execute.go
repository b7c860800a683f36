package gate

import (
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/schedule"
	"github.com/git-discern/git-discern/internal/project/config"
)

// execute runs the fix stage, then all the other jobs as their needs allow.
// The outcomes are complete even after an error.
func (g *Gate) execute(ctx context.Context, at *site, planned *plan.Plan, request Request, history cache.History) (*Outcomes, error) {
	announce(g.Executor.Progress, planned, history)
	outcomes := newOutcomes(planned, g.Executor.Progress)
	outcomes.history = history
	defer outcomes.skipTheRest()
	if planned.HasToRun() {
		outcomes.startWatching()
	}
	failFast := planned.Snapshot.Config.Gate.FailFast && !request.KeepGoing
	isStopped := func() bool { return ctx.Err() != nil || failFast && len(outcomes.red) > 0 }

	for isNewPlan := true; isNewPlan; {
		err := g.runFixStage(ctx, at, outcomes, isStopped)
		if err != nil || isStopped() || fixFailure(outcomes, request) != nil {
			return outcomes, err
		}
		if isNewPlan, err = outcomes.restoreAll(ctx); err != nil {
			return outcomes, err
		}
	}
	if request.AfterFixers != nil {
		request.AfterFixers(outcomes.Start.Config)
	}
	var toRun []*plan.Node
	for _, node := range outcomes.Plan.Nodes {
		switch {
		case node.Job.Stage == config.Fix:
		case node.HasNoFiles():
			outcomes.add(&Outcome{Node: node, Result: result.Skipped})
		case node.Action == plan.Replay && !node.Waits:
			outcomes.add(outcomes.replay(node))
		case node.Action != plan.Skip:
			toRun = append(toRun, node)
		}
	}
	// A replayed standard may have missed its limit.
	if len(toRun) > 0 && !isStopped() {
		outcomes.Plan.Snapshot.Tree.Settle()
		sortByUrgency(toRun, history)
		g.schedule(toRun, outcomes, failFast).Execute(ctx)
	}
	return outcomes, nil
}

func (g *Gate) schedule(nodes []*plan.Node, outcomes *Outcomes, failFast bool) schedule.Schedule {
	place := make(map[*plan.Node]int, len(nodes))
	for i, node := range nodes {
		place[node] = i
	}
	jobs := make([]schedule.Job, len(nodes))
	for i, node := range nodes {
		jobs[i].NeedsSlot = node.Job.Stage == config.Test
		for _, dep := range node.Deps {
			if at, scheduled := place[dep]; scheduled {
				jobs[i].Needs = append(jobs[i].Needs, at)
			}
		}
	}
	s := outcomes.Plan.Snapshot
	return schedule.Schedule{
		Jobs: jobs, Width: s.Config.Gate.MaxParallel, FailFast: failFast, Slot: newTestSlot(g.Executor.Locks, s),
		Run: func(ctx context.Context, i int) result.Outcome {
			o := &Outcome{Node: nodes[i], Result: result.Skipped}
			switch {
			case !outcomes.havePassed(nodes[i].Deps): // Under --keep-going, a fixer that it needs may have failed.
			case nodes[i].Action == plan.Replay && outcomes.restore(ctx, nodes[i]):
				o = outcomes.replay(nodes[i])
			default:
				o = g.runJob(ctx, nodes[i], outcomes)
			}
			outcomes.add(o)
			return o.Result
		},
		Drop: func(i int, why result.Outcome) { outcomes.add(&Outcome{Node: nodes[i], Result: why}) },
	}
}

func announce(progress result.Progress, planned *plan.Plan, history cache.History) {
	c := planned.Snapshot.Config
	if c.Gate.Stream {
		progress.Stream()
	}
	if c.Detected {
		progress.Note("There is no " + config.FileName + ", so these jobs were detected:\n  " +
			strings.ReplaceAll(strings.TrimSpace(string(c.Source)), "\n", "\n  "))
	}
	var expected []result.Expected
	for _, node := range planned.Nodes {
		expected = append(expected, result.Expected{Name: node.Job.Name(), Usual: history.Jobs[node.Job.Name()].Duration.Duration()})
	}
	for _, job := range planned.Skipped {
		expected = append(expected, result.Expected{Name: job.Name()})
	}
	progress.Expect(expected)
}
