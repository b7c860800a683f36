package landing

import (
	"context"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/effect"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// prove rehearses every write of the landing, before even a merge is written.
func (l *lander) prove(ctx context.Context, branches []*branch) error {
	repo := l.project.Repo
	targets := append(repo.WriteTargets(), repo.Admin.Target(adminstate.LandingIntent), repo.Admin.Target(adminstate.LandingLock))
	commits := make([]git.ID, len(branches))
	for i, b := range branches {
		commits[i] = b.Commit
		if w, found := l.fleet.At(b.Path); found && !l.Keep && worktree.IsPresent(w) && !w.Main {
			targets = append(targets, effect.Dir(w.Admin.Worktree), effect.Dir(w.Path), effect.Dir(filepath.Dir(w.Path)))
		}
	}
	standings, err := repo.Standings(ctx, l.tip, commits)
	if err != nil {
		return err
	}
	var changed []string
	for _, standing := range standings {
		changed = append(changed, standing.Changed...)
		// A merge is new content, which takes a scratch worktree.
		needsMerge := standing.Ahead > 0 && (standing.Behind > 0 || len(standings) > 1)
		if needsMerge {
			targets = append(targets, effect.Dir(l.fleet.Root()))
		}
	}
	for _, w := range l.fleet.On(l.fleet.Trunk.Name) {
		targets = append(targets, worktree.CheckoutTargets(w, changed)...)
	}
	if err := effect.Probe(targets...); err != nil {
		return err
	}
	_, err = effect.Authorize(repo.Admin)
	return err
}
