package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/effect"
	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/identity"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/runner"
	"github.com/git-discern/git-discern/internal/text"
)

// A Keeper makes changes to worktrees, and gathers what there is to report.
type Keeper struct {
	Executor *executor.Executor
	DryRun   bool
	// Result has the steps and hints so far.
	Result result.Result
	// Effects has the summary of each effect that was planned.
	Effects []string
}

func (k *Keeper) run(ctx context.Context, plan effect.Plan) error {
	k.Effects = append(k.Effects, slices.DeleteFunc(plan.Summaries(), func(summary string) bool { return summary == "" })...)
	return plan.Run(ctx, k.DryRun)
}

func (k *Keeper) hint(format string, args ...any) {
	k.Result.Hints = append(k.Result.Hints, fmt.Sprintf(format, args...))
}

// runTask runs a lifecycle command, which may leave a server running.
func (k *Keeper) runTask(ctx context.Context, task runner.Task, stage string, retries int) error {
	const pause = 500 * time.Millisecond
	progress := k.Executor.Progress
	task.LeaveRunning = true
	progress.Started(task.Name)
	report := k.Executor.Runner.Run(ctx, task)
	for ; retries > 0 && report.Outcome.Red(); retries-- {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		report = k.Executor.Runner.Run(ctx, task)
	}
	step := result.Step{Name: task.Name, Stage: stage, Outcome: report.Outcome, Duration: result.MillisOf(report.Duration), OutputPath: report.LogPath}
	progress.Finished(step)
	k.Result.Steps = append(k.Result.Steps, step)
	if !report.Outcome.Red() {
		return ctx.Err()
	}
	return result.Fail(result.LifecycleFailed, "%s", report.Diagnostic.Message).With(report.Diagnostic).
		Next("Mend that command, then go on with: cd %s && git discern worktree ensure", text.ShellQuote(task.Root))
}

// commandEffect runs commands in p's worktree, with their tokens expanded.
func (k *Keeper) commandEffect(p *project.Project, name string, commands []string, resource *config.Resource) effect.Effect {
	return effect.Effect{Summary: fmt.Sprintf("run %s: %s", name, strings.Join(commands, " && ")), Apply: func(ctx context.Context) error {
		tokens, retries := k.tokens(ctx, p), 0
		if resource != nil {
			tokens.ResourceName, retries = resource.Name, resource.Retries
		}
		return k.runTask(ctx, k.Executor.Task(ctx, p, name, tokens.InCommands(commands)), "ready", retries)
	}}
}

func (k *Keeper) tokens(ctx context.Context, p *project.Project) identity.Tokens {
	id, _ := identity.Ensure(ctx, p.Repo, k.Executor.Turns, p.Slug())
	return identity.Tokens{Identity: id, Dir: p.Repo.Root}
}
