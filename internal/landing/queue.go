package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/setback"
)

// A queue takes admitted branches to the trunk, and finds those that are to blame for a red gate.
type queue struct {
	trunk   *trunk
	builder builder
	checker checker
	outcome *outcome
	report  *report
	isBatch bool

	// tipIsGreen spares the trunk a gate of its own when a branch fails.
	tipIsGreen bool
	// red has the failure of each tree that has been gated.
	red map[git.ID]*result.Failure
}

// land gates the branches as one. On red it halves them, each half merged onto
// the trunk as it then stands, until the culprits are found; the rest land.
func (q *queue) land(ctx context.Context, branches []*branch) error {
	if len(branches) == 0 {
		return nil
	}
	c, err := q.builder.build(ctx, branches)
	if err != nil {
		return err
	}
	failure, err := q.try(ctx, c)
	switch half := len(c.branches) / 2; {
	case err != nil:
		return err
	case failure == nil:
	case half == 0:
		err = q.blame(ctx, c.branches[0], failure)
	default:
		if err = q.land(ctx, c.branches[:half]); err == nil {
			err = q.land(ctx, c.branches[half:])
		}
	}
	if err != nil {
		return err
	}
	return q.land(ctx, c.postponed)
}

// try lands the candidate if it passes, and otherwise returns why it is red.
func (q *queue) try(ctx context.Context, c *candidate) (*result.Failure, error) {
	if c.commit == q.trunk.tip {
		if len(c.branches) == 0 {
			return nil, nil
		}
		q.outcome.nothingNew, q.trunk.placed = append(q.outcome.nothingNew, namesOf(c.branches)...), c.placed
		q.trunk.noteLanded(c.branches)
		return nil, q.trunk.saveIntent()
	}
	// Once one half has landed, the other gives the very tree that was red.
	if failure := q.red[c.tree]; failure != nil {
		return failure, nil
	}
	step := &move{Old: q.trunk.tip, New: c.commit, Branches: c.branches, Steps: c.steps, Carried: c.carried}
	if _, err := q.trunk.inspectCheckouts(ctx, q.trunk.project.Repo, step); err != nil {
		return nil, err
	}
	q.trunk.executor.Progress.Note(fmt.Sprintf("Gating %s on %s", c.names(), q.trunk.name()))
	earned, failure, err := q.checker.judge(ctx, c.branches[0].from, c.commit)
	q.red[c.tree] = failure
	if failure != nil || err != nil {
		return failure, err
	}
	step.Receipt = earned
	q.tipIsGreen = true
	err = q.trunk.move(ctx, step)
	if q.trunk.tip != c.commit {
		return nil, err
	}
	q.trunk.placed = c.placed
	q.report.data.GateChanges = append(q.report.data.GateChanges, earned.GateChanges...)
	for _, change := range earned.GateChanges {
		q.report.Hints = append(q.report.Hints, fmt.Sprintf("This landing changes the gate itself: %s %s.", change.Name, change.Change))
	}
	return nil, err
}

// blame rejects a branch that is red on its own, unless the trunk is red without it.
func (q *queue) blame(ctx context.Context, b *branch, failure *result.Failure) error {
	if q.isBatch && !q.tipIsGreen && failure.Code != result.LimitLoosened {
		q.trunk.executor.Progress.Note("Gating " + q.trunk.name() + " alone")
		_, alone, err := q.checker.judge(ctx, b.from, q.trunk.tip)
		if err != nil {
			return err
		}
		q.tipIsGreen = alone == nil || alone.Code == result.NoJobs
		if !q.tipIsGreen {
			for _, w := range q.trunk.fleet.On(q.trunk.name()) {
				setback.New(q.trunk.tip, q.trunk.tip, string(graph.Done), alone, nil).Save(w.Admin)
			}
			return result.Fail(result.TrunkRed, "%s is red by itself, so no branch is to blame: %s", q.trunk.name(), alone.Message).
				With(alone.Diagnostics...).Next("Land a branch that mends %s first, by name: git discern accept NAME", q.trunk.name())
		}
	}
	if failure.Code == result.GateFailed {
		failure = result.Fail(failure.Code, "%s", failure.Message).With(failure.Diagnostics...).Next("%s", q.trunk.adviseRed(ctx, b))
	}
	// A looser limit waits for the owner, and shows as a flag.
	if w, found := q.trunk.fleet.At(b.Path); found && failure.Code != result.LimitLoosened {
		setback.New(b.Commit, q.trunk.tip, setback.Landing, failure, nil).Save(w.Admin)
	}
	q.outcome.reject(b, failure)
	return nil
}
