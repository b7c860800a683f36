package worktree

import (
	"context"
	"fmt"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Install runs repository.ensure alone, after a lockfile has changed.
func (m *Manager) Install(ctx context.Context, p *project.Project) error {
	before := install.Read(p.Repo.Admin).Of(install.Ensure)
	// Where the lock cannot be made, the command itself will tell.
	held, err := m.Executor.Lock(ctx, p, adminstate.LifecycleLock)
	if result.Is(err, result.NestedRun, result.Interrupted) {
		return err
	}
	defer held.Release()
	if now := install.Read(p.Repo.Admin).Of(install.Ensure); now != nil && now.Outcome == result.OK {
		if before == nil || !before.Is(now) {
			return nil // Whoever had the lock has just done it.
		}
	}
	if err := m.awaitGate(ctx, p); err != nil {
		return err
	}
	return m.run(ctx, m.planInstall(p, install.EnsureOf(p.Config)))
}

// planInstall runs a command that readies a worktree, and records what it read and made.
// The records are advisory, so they have no write to probe.
func (m *Manager) planInstall(p *project.Project, command install.Command) effect.Plan {
	if len(command.Run) == 0 {
		return nil
	}
	command.InScratch = m.isInScratch
	summary := fmt.Sprintf("run %s: %s", command.Name, strings.Join(command.Run, " && "))
	return effect.Plan{{Summary: summary, Apply: func(ctx context.Context) error {
		task := m.commandTask(ctx, p, command.Name, command.Run, "")
		task.LeaveRunning = true
		m.Executor.Progress.Started(task.Name)
		start := func(task runner.Task) runner.Report { return m.Executor.Runner.Run(ctx, task) }
		command.Copies = readReadiness(p.Repo.Admin).unchangedCopies(p.Repo.Root)
		report := command.Do(ctx, p, task, start)
		if report.Trace != nil && report.Trace.Unfaithful != "" {
			return fmt.Errorf("%s: %w", command.Name, trace.ErrUnfaithful)
		}
		return m.endTask(ctx, task, "ready", report)
	}}}
}
