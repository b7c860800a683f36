package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree"
)

// installEffect runs repository.ensure where the trunk is checked out, once that
// has moved, since it may need other packages now. The move stands whatever comes
// of it, so there is no write to probe.
func (t *trunk) installEffect() effect.Effect {
	return effect.Effect{
		Apply: func(ctx context.Context) error {
			if t.intent.Previous != "" {
				for _, p := range t.checkoutsWithEnsure(ctx) {
					t.install(ctx, p)
				}
			}
			return nil
		},
		Preview: func(ctx context.Context) (summaries []string, err error) {
			for _, p := range t.checkoutsWithEnsure(ctx) {
				summaries = append(summaries, "run repository.ensure in "+p.Repo.Root+", unless its install is up to date")
			}
			return summaries, nil
		},
	}
}

func (t *trunk) checkoutsWithEnsure(ctx context.Context) (found []*project.Project) {
	for _, w := range t.fleet.On(t.fleet.Trunk.Name) {
		if p, err := project.Open(ctx, w.Path); err == nil && p.Config.HasOwnEnsure() && p.Repo.Root == w.Path {
			found = append(found, p)
		}
	}
	return found
}

func (t *trunk) install(ctx context.Context, p *project.Project) {
	if install.IsUpToDate(ctx, p) {
		return
	}
	manager := worktree.Manager{Executor: t.executor}
	err := manager.Install(ctx, p)
	t.report.Steps = append(t.report.Steps, manager.Result.Steps...)
	if err != nil && ctx.Err() == nil {
		t.report.Hints = append(t.report.Hints, fmt.Sprintf("The landing stands, but %s is not up to date: %s. Once that is mended, run: git discern -C %s worktree ensure",
			p.Repo.Root, result.AsFailure(err).Message, text.ShellQuote(p.Repo.Root)))
	}
}
