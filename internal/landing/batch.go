package landing

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/setback"
)

// land gates the branches as one. On red it halves them, each half merged onto
// the trunk as it then stands, until the culprits are found; the rest land.
func (l *lander) land(ctx context.Context, branches []*branch) error {
	if len(branches) == 0 {
		return nil
	}
	c, err := l.build(ctx, l.project.Repo, branches)
	if err != nil {
		return err
	}
	failure, err := l.try(ctx, c)
	switch half := len(c.branches) / 2; {
	case err != nil:
		return err
	case failure == nil:
	case half == 0:
		err = l.blame(ctx, c.branches[0], failure)
	default:
		if err = l.land(ctx, c.branches[:half]); err == nil {
			err = l.land(ctx, c.branches[half:])
		}
	}
	if err != nil {
		return err
	}
	return l.land(ctx, c.postponed)
}

// try lands the candidate if it passes, and otherwise returns why it is red.
func (l *lander) try(ctx context.Context, c *candidate) (*result.Failure, error) {
	if c.commit == l.tip {
		for _, b := range c.branches {
			l.nothingNew = append(l.nothingNew, b.Name)
		}
		return nil, l.noteLanded(ctx, c.branches)
	}
	// Once one half has landed, the other gives the very tree that was red.
	if failure := l.red[c.tree]; failure != nil {
		return failure, nil
	}
	step := &move{Old: l.tip, New: c.commit, Branches: c.branches, Steps: c.steps, Carried: c.carried}
	if _, err := l.inspectCheckouts(ctx, l.project.Repo, step, false); err != nil {
		return nil, err
	}
	l.gate.Executor.Progress.Note(fmt.Sprintf("Gating %s on %s", c.names(), l.data.Trunk))
	earned, failure, err := l.judge(ctx, c.branches[0].from, c.commit)
	l.red[c.tree] = failure
	if failure != nil || err != nil {
		return failure, err
	}
	step.Receipt = earned
	l.tipIsGreen = true
	l.data.GateChanges = append(l.data.GateChanges, earned.GateChanges...)
	for _, change := range earned.GateChanges {
		l.Hints = append(l.Hints, fmt.Sprintf("This landing changes the gate itself: %s %s.", change.Name, change.Change))
	}
	return nil, l.moveTrunk(ctx, step)
}

// judge gates a commit against the trunk. A failure is the commit's own fault,
// where an error is not.
func (l *lander) judge(ctx context.Context, from *project.Project, commit git.ID) (*receipt.Receipt, *result.Failure, error) {
	report, err := l.scratch.Check(ctx, from, commit, l.gateRequest())
	l.Steps = append(l.Steps, report.Steps...)
	if advice := report.InstallAdvice; advice != "" && !slices.Contains(l.Hints, advice) {
		l.Hints = append(l.Hints, advice)
	}
	if slices.ContainsFunc(report.Steps, func(step result.Step) bool { return step.Outcome == result.OK || step.Outcome.Red() }) {
		l.data.Gates++
		l.data.GateRan = true
	}
	if result.Is(err, result.GateFailed, result.NoReceipt, result.LimitLoosened, result.InvalidConfig, result.NoJobs, result.StaleFiles, result.LifecycleFailed) {
		return nil, result.AsFailure(err).With(report.Diagnostics...), nil
	}
	return report.Receipt, nil, err
}

func (l *lander) gateRequest() gate.Request {
	return gate.Request{Goal: plan.Goal{Command: plan.Done}, Base: l.tip, AllowLooser: l.AllowLooser, DryRun: l.DryRun, Offline: l.Offline}
}

// blame rejects a branch that is red on its own, unless the trunk is red without it.
func (l *lander) blame(ctx context.Context, b *branch, failure *result.Failure) error {
	if l.isBatch() && !l.tipIsGreen && failure.Code != result.LimitLoosened {
		l.gate.Executor.Progress.Note("Gating " + l.data.Trunk + " alone")
		_, alone, err := l.judge(ctx, b.from, l.tip)
		if err != nil {
			return err
		}
		l.tipIsGreen = alone == nil || alone.Code == result.NoJobs
		if !l.tipIsGreen {
			for _, w := range l.fleet.On(l.data.Trunk) {
				setback.New(l.tip, l.tip, string(plan.Done), alone, nil).Save(w.Admin)
			}
			return result.Fail(result.TrunkRed, "%s is red by itself, so no branch is to blame: %s", l.data.Trunk, alone.Message).
				With(alone.Diagnostics...).Next("Land a branch that mends %s first, by name: git discern accept NAME", l.data.Trunk)
		}
	}
	if failure.Code == result.GateFailed {
		failure = result.Fail(failure.Code, "%s", failure.Message).With(failure.Diagnostics...).Next("%s", l.adviseRed(ctx, b))
	}
	// A looser limit waits for the owner, and shows as a flag.
	if w, found := l.fleet.At(b.Path); found && failure.Code != result.LimitLoosened {
		setback.New(b.Commit, l.tip, setback.Landing, failure, nil).Save(w.Admin)
	}
	l.reject(b, failure)
	return nil
}
