package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
)

// renewInstalls runs repository.ensure where the trunk is checked out, since
// what has landed may need other packages. The landing stands whatever comes of it.
func (l *lander) renewInstalls(ctx context.Context) {
	for _, w := range l.fleet.On(l.fleet.Trunk.Name) {
		p, err := project.Open(ctx, w.Path)
		if err != nil || !p.Config.HasOwnEnsure() || p.Repo.Root != w.Path {
			continue
		}
		manager := worktree.Manager{Executor: l.gate.Executor}
		err = manager.Install(ctx, p)
		l.Steps = append(l.Steps, manager.Result.Steps...)
		if err != nil && ctx.Err() == nil {
			l.Hints = append(l.Hints, fmt.Sprintf("The landing stands, but %s is not up to date: %s. Once that is mended, run: git discern -C %s worktree ensure",
				w.Path, result.AsFailure(err).Message, text.ShellQuote(w.Path)))
		}
	}
}
