package worktree

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// runTask runs a lifecycle command, which may leave a server running.
func (m *Manager) runTask(ctx context.Context, task runner.Task, stage string, retries int) error {
	const pause = 500 * time.Millisecond
	progress := m.Executor.Progress
	task.LeaveRunning = true
	progress.Started(task.Name)
	report := m.Executor.Runner.Run(ctx, task)
	for ; retries > 0 && report.Outcome.Red(); retries-- {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		report = m.Executor.Runner.Run(ctx, task)
	}
	return m.endTask(ctx, task, stage, report)
}

func (m *Manager) endTask(ctx context.Context, task runner.Task, stage string, report runner.Report) error {
	step := result.Step{Name: task.Name, Stage: stage, Outcome: report.Outcome, OutputPath: report.LogPath}
	step.Duration = result.MillisOf(report.Duration)
	m.Executor.Progress.Finished(step)
	m.Result.Steps = append(m.Result.Steps, step)
	if !report.Outcome.Red() {
		return ctx.Err()
	}
	return result.Fail(result.LifecycleFailed, "%s", report.Diagnostic.Message).With(report.Diagnostic).
		Next("Mend that command, then go on with: cd %s && git discern worktree ensure", text.ShellQuote(task.Root))
}

// commandEffect runs commands in p's worktree, with their tokens expanded.
func (m *Manager) commandEffect(p *project.Project, name string, commands []string, resource *config.Resource) effect.Effect {
	return effect.Effect{Summary: fmt.Sprintf("run %s: %s", name, strings.Join(commands, " && ")), Apply: func(ctx context.Context) error {
		resourceName, retries := "", 0
		if resource != nil {
			resourceName, retries = resource.Name, resource.Retries
		}
		return m.runTask(ctx, m.commandTask(ctx, p, name, commands, resourceName), "ready", retries)
	}}
}

func (m *Manager) commandTask(ctx context.Context, p *project.Project, name string, commands []string, resourceName string) runner.Task {
	id, _ := identity.Ensure(ctx, p.Repo, m.Executor.Locks, p.Slug())
	tokens := identity.Tokens{Identity: id, Dir: p.Repo.Root, ResourceName: resourceName}
	task := m.Executor.Task(ctx, p, name, tokens.InCommands(commands))
	task.Env = task.Env.With(tokens.Variable())
	if tokens.NeedsVariable(commands) {
		task.OwnEnv = append(task.OwnEnv, tokens.Variable())
	}
	return task
}
