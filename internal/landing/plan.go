package landing

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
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

// carryOut probes every write of the plan, before even a merge is written, and lands.
func (p landingPlan) carryOut(ctx context.Context, c checker) error {
	if err := p.whole().Probe(); err != nil {
		return err
	}
	defer c.close(ctx)
	return p.land.Apply(ctx)
}

func (l lander) plan(ctx context.Context, branches []*branch) (landingPlan, error) {
	targets, err := l.trunk.landingTargets(ctx, branches)
	admittedOn := l.trunk.tip
	// A preview learns which branches merge, and so whose worktrees would go.
	var merged *candidate
	land := effect.Effect{
		Targets: targets,
		Apply: func(ctx context.Context) (err error) {
			// During a wait for the lock, a parent may have landed or the rules changed.
			if l.trunk.tip != admittedOn {
				if branches, err = l.admit(ctx, branches); err != nil {
					return err
				}
			}
			if len(branches) > 0 {
				l.trunk.intent.beginBatch(namesOf(branches))
			}
			return l.newQueue().landInRounds(ctx, branches)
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
	return landingPlan{effect.Plan{l.trunk.lockEffect(branches), land}, effect.Plan{clearAway, l.trunk.installEffect()}}, err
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
func (t *trunk) landingTargets(ctx context.Context, branches []*branch) (targets []adminstate.Target, err error) {
	commits := make([]git.ID, len(branches))
	for i, b := range branches {
		commits[i] = b.Commit
	}
	standings, err := t.project.Repo.Standings(ctx, t.tip, commits)
	var changed []string
	for _, standing := range standings {
		changed = append(changed, standing.Changed...)
		// A merge is new content, which takes a scratch worktree.
		if standing.Ahead > 0 && (standing.Behind > 0 || len(standings) > 1) {
			targets = append(targets, effect.Dir(t.fleet.Root()))
		}
	}
	for _, w := range t.fleet.On(t.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, changed)...)
	}
	return targets, err
}

// undoTargets are where the gate and the move of an undo write, as far as can be told before its commit is made.
func (t *trunk) undoTargets() []adminstate.Target {
	targets := []adminstate.Target{effect.Dir(t.fleet.Root())}
	for _, w := range t.fleet.On(t.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, nil)...)
	}
	return targets
}
