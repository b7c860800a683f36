package landing

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A landingPlan is all that a landing writes. The probe, the dry run and the
// landing itself each go by it.
type landingPlan struct {
	// land stops at the first fault. clearAway follows even then, for what did land.
	land, clearAway effect.Plan
}

func (p landingPlan) whole() effect.Plan { return slices.Concat(p.land, p.clearAway) }

func (l *lander) plan(ctx context.Context, branches []*branch) (landingPlan, error) {
	targets, err := l.trunkTargets(ctx, branches)
	admittedOn := l.tip
	// A preview learns which branches merge, and so whose worktrees would go.
	var merged *candidate
	land := effect.Effect{
		Targets: targets,
		Apply: func(ctx context.Context) (err error) {
			// During a wait for the lock, a parent may have landed or the rules changed.
			if l.tip != admittedOn {
				if branches, err = l.admit(ctx, branches); err != nil {
					return err
				}
			}
			return l.landInRounds(ctx, branches)
		},
		Preview: func(ctx context.Context) (summaries []string, err error) {
			merged, summaries, err = l.previewLanding(ctx, branches)
			return summaries, err
		},
	}
	clearAway := effect.Effect{
		Targets: l.worktreeTargets(branches),
		Apply:   l.clearAwayLanded,
		Preview: func(context.Context) ([]string, error) {
			if l.Keep || len(merged.branches) == 0 {
				return nil, nil
			}
			return []string{"remove the worktree, resources and branch of " + merged.names() + ", unless something would be lost"}, nil
		},
	}
	return landingPlan{effect.Plan{l.lockEffect(branches), land}, effect.Plan{clearAway, l.installEffect()}}, err
}

// lockEffect takes the landing's lock, once, and finishes what a killed landing left.
func (l *lander) lockEffect(branches []*branch) effect.Effect {
	repo := l.project.Repo
	targets := repo.WriteTargets()
	for _, entry := range []adminstate.Entry{adminstate.LandingIntent, adminstate.LandingLock, adminstate.GateReceipt, adminstate.MeasurementReceipt} {
		targets = append(targets, repo.Admin.Target(entry))
	}
	return effect.Effect{Targets: targets, Apply: func(ctx context.Context) error {
		if l.held != nil {
			return nil
		}
		// A lock's label is short, so status learns only of the first branches.
		const mostNames = 40
		held, err := l.gate.Executor.Locks.Take(ctx, locks.Request{
			Admin: repo.Admin, Entry: adminstate.LandingLock, Dir: repo.Dir(), About: namesOf(branches[:min(len(branches), mostNames)]),
		})
		if err != nil {
			return err
		}
		if err := l.resume(ctx); err != nil {
			held.Release()
			return err
		}
		l.held = held
		return nil
	}}
}

// trunkTargets are where the gate and the move of the trunk write.
func (l *lander) trunkTargets(ctx context.Context, branches []*branch) (targets []adminstate.Target, err error) {
	commits := make([]git.ID, len(branches))
	for i, b := range branches {
		commits[i] = b.Commit
	}
	standings, err := l.project.Repo.Standings(ctx, l.tip, commits)
	var changed []string
	for _, standing := range standings {
		changed = append(changed, standing.Changed...)
		// A merge is new content, which takes a scratch worktree.
		if standing.Ahead > 0 && (standing.Behind > 0 || len(standings) > 1) {
			targets = append(targets, effect.Dir(l.fleet.Root()))
		}
	}
	for _, w := range l.fleet.On(l.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, changed)...)
	}
	return targets, err
}

// worktreeTargets are where the removal of the branches' worktrees writes.
func (l *lander) worktreeTargets(branches []*branch) (targets []adminstate.Target) {
	for _, b := range branches {
		if w, found := l.fleet.At(b.Path); found && !l.Keep && worktree.IsPresent(w) && !w.Main {
			targets = append(targets, effect.Dir(w.Admin.Worktree), effect.Dir(w.Path), effect.Dir(filepath.Dir(w.Path)))
		}
	}
	return targets
}

// undoTargets are where the gate and the move of an undo write, as far as can be told before its commit is made.
func (l *lander) undoTargets() []adminstate.Target {
	targets := []adminstate.Target{effect.Dir(l.fleet.Root())}
	for _, w := range l.fleet.On(l.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, nil)...)
	}
	return targets
}
