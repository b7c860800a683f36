package landing

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A landingPlan is all that a landing writes. The probe, the dry run and the
// landing itself each go by it.
type landingPlan struct {
	// land stops at the first fault. clearAway follows even then, for what did land.
	land, clearAway effect.Plan
}

func (p landingPlan) whole() effect.Plan { return slices.Concat(p.land, p.clearAway) }

func (l lander) plan(branches []*branch) landingPlan {
	// A preview learns which branches merge, and so whose worktrees would go.
	var merged *candidate
	land := effect.Effect{
		Targets: slices.Concat(l.trunk.stateTargets(), l.trunk.landingTargets(branches)),
		Apply: func(ctx context.Context) error {
			l.trunk.intent.beginBatch(namesOf(branches))
			q := l.newQueue()
			defer q.checker.close(ctx)
			return q.landInRounds(ctx, branches)
		},
		Preview: func(ctx context.Context) (summaries []string, err error) {
			merged, summaries, err = l.newQueue().preview(ctx, branches)
			return summaries, err
		},
	}
	clearAway := effect.Effect{
		Targets: l.worktreeTargets(branches),
		Apply:   l.trunk.clearAwayLanded,
		Preview: func(context.Context) ([]string, error) {
			if l.Keep || len(merged.branches) == 0 {
				return nil, nil
			}
			return []string{"remove the worktree, resources and branch of " + merged.names() + ", unless something would be lost"}, nil
		},
	}
	return landingPlan{effect.Plan{land}, effect.Plan{clearAway, l.trunk.installEffect()}}
}

// worktreeTargets are where the removal of the branches' worktrees writes.
func (l lander) worktreeTargets(branches []*branch) (targets []adminstate.Target) {
	for _, b := range branches {
		if w, found := l.trunk.fleet.At(b.Path); found && !l.Keep && tasks.IsPresent(w) && !w.Main {
			targets = append(targets, effect.Dir(w.Admin.Worktree), effect.Dir(w.Path), effect.Dir(filepath.Dir(w.Path)))
		}
	}
	return targets
}

// landingTargets are where the gate and the move of the trunk write.
func (t *trunk) landingTargets(branches []*branch) (targets []adminstate.Target) {
	var changed []string
	for _, b := range branches {
		standing := b.work.Standing
		changed = append(changed, standing.Changed...)
		// A merge is new content, which takes a scratch worktree.
		needsMerge := standing.Behind > 0 || len(branches) > 1
		if standing.Ahead > 0 && needsMerge {
			targets = append(targets, effect.Dir(t.fleet.Root()))
		}
	}
	for _, w := range t.fleet.On(t.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, changed)...)
	}
	return targets
}

// stateTargets are where any landing writes.
func (t *trunk) stateTargets() []adminstate.Target {
	repo := t.project.Repo
	targets := repo.WriteTargets()
	for _, entry := range []adminstate.Entry{
		adminstate.LandingIntent, adminstate.LandingLock, adminstate.GateReceipt, adminstate.MeasurementReceipt,
	} {
		targets = append(targets, repo.Admin.Target(entry))
	}
	return targets
}

// undoTargets are where the gate and the move of an undo write, as far as can be told before its commit is made.
func (t *trunk) undoTargets() []adminstate.Target {
	targets := append(t.stateTargets(), effect.Dir(t.fleet.Root()))
	for _, w := range t.fleet.On(t.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, nil)...)
	}
	return targets
}
