package gatecmd

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/executor"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/state/sweep"
	"github.com/git-discern/git-discern/internal/worktree"
)

// With calls do with the gate as the tools run it: it refuses stale host files,
// renews a stale install, and sweeps the temp directory while its jobs run.
func With(verb string, progress result.Progress, do func(*gate.Gate) (result.Result, error)) (result.Result, error) {
	return executor.With(verb, progress, func(x *executor.Executor) (result.Result, error) {
		ensure := func(ctx context.Context, p *project.Project) ([]result.Step, error) {
			manager := worktree.Manager{Executor: x}
			err := manager.Install(ctx, p)
			return manager.Result.Steps, err
		}
		return do(&gate.Gate{Executor: x, Precheck: checkHostFiles, Ensure: ensure, Housekeeping: sweepOnePage})
	})
}

func checkHostFiles(s *view.Checkout) (hint string, err error) {
	if !hosts.Any(s.Config) {
		return "", nil
	}
	staleness := hosts.Stale(s.Config, s.Tree.PathsWithAbsent(), s.Files)
	return staleness.Hint, staleness.Refusal()
}

// sweepOnePage drops its error, since the sweep is advisory.
func sweepOnePage(ctx context.Context, p *project.Project) {
	_, _ = sweep.Run(ctx, p.Repo.Admin, sweep.Options{})
}
