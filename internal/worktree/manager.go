// Package worktree makes, readies, updates and removes the worktrees of tasks.
package worktree

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/executor"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Manager makes changes to worktrees, and gathers what there is to report.
type Manager struct {
	Executor *executor.Executor
	DryRun   bool
	// Result has the steps and hints so far.
	Result result.Result
	// Effects has the summary of each effect that was planned.
	Effects []string
	// Saved has the refs that removals have made.
	Saved []Saved

	// isInScratch says that the worktree which is being readied goes again after one gate.
	isInScratch bool
}

func (m *Manager) run(ctx context.Context, plan effect.Plan) error {
	summaries, err := plan.Preview(ctx)
	if m.Effects = append(m.Effects, summaries...); err != nil {
		return err
	}
	return plan.Run(ctx, m.DryRun)
}

func (m *Manager) hint(format string, args ...any) {
	m.Result.Hints = append(m.Result.Hints, fmt.Sprintf(format, args...))
}

// underWorktreesLock keeps changes to the list of worktrees apart, which Git does not.
func (m *Manager) underWorktreesLock(ctx context.Context, repo *git.Repo, do func() error) error {
	held, err := m.Executor.Locks.Take(ctx, locks.Request{Admin: repo.Admin, Entry: adminstate.WorktreesLock, Dir: repo.Dir()})
	if err != nil {
		return err
	}
	defer held.Release()
	return do()
}

// awaitGate lets a gate that is under way keep its install to the end.
func (m *Manager) awaitGate(ctx context.Context, p *project.Project) error {
	if _, held := locks.HolderOf(p.Repo.Admin, adminstate.GateLock); !held {
		return nil
	}
	held, err := m.Executor.Lock(ctx, p, adminstate.GateLock)
	if held.Release(); result.Is(err, result.NestedRun, result.Interrupted) {
		return err
	}
	return nil
}
