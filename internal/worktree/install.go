package worktree

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Install runs repository.ensure alone, after a lockfile has changed.
func (m *Manager) Install(ctx context.Context, p *project.Project) error {
	before := install.Read(p.Repo.Admin)
	// Where the lock cannot be made, the command itself will tell.
	held, err := m.Executor.Lock(ctx, p, adminstate.LifecycleLock)
	if result.Is(err, result.NestedRun, result.Interrupted) {
		return err
	}
	defer held.Release()
	if now := install.Read(p.Repo.Admin); now != before && now.For != install.Unfinished {
		return nil // Whoever had the lock has just done it.
	}
	if err := m.awaitGate(ctx, p); err != nil {
		return err
	}
	return m.run(ctx, tracked(p, m.planInstall(p)))
}

func (m *Manager) planInstall(p *project.Project) effect.Plan {
	if commands := p.Config.Repository.Ensure; len(commands) > 0 {
		return effect.Plan{m.commandEffect(p, "repository.ensure", commands, nil)}
	}
	return nil
}

// tracked adds to the commands that ready a worktree a note of what they made,
// and for which lockfiles. The notes are advisory, so they have no write to probe.
func tracked(p *project.Project, commands effect.Plan) effect.Plan {
	if len(commands) == 0 {
		return nil
	}
	t := &tracker{project: p}
	return slices.Concat(effect.Plan{{Apply: t.begin}}, commands, effect.Plan{{Apply: t.end}})
}

// A tracker holds how a worktree was before its commands ran.
type tracker struct {
	project *project.Project
	// before is nil if the worktree could not be scanned.
	before  *plan.Snapshot
	ignored local.Listing
	// wasEmpty says that nothing was installed, and hadSteps that a setup step had run.
	wasEmpty, hadSteps bool
}

func (t *tracker) begin(ctx context.Context) error {
	if t.before, _ = plan.Scan(ctx, t.project, plan.ScanOptions{}); t.before != nil {
		installed, _ := t.before.Keys.Toolchain().Installed()
		t.ignored, t.wasEmpty, t.hadSteps = t.before.Local.Listing(), installed == "", len(readReadiness(t.project.Repo.Admin).Steps) > 0
		t.ignored.Copied = readReadiness(t.project.Repo.Admin).Copied
		// This is written first, since after a kill the steps that ran are not run again.
		wanted := t.before.Keys.Wanted()
		if !t.hadSteps && t.project.Repo.IsLinked() {
			t.before.Install.StepsRanOn = wanted.Steps
		}
		begun := t.before.Install
		// A command that fails or is killed leaves an install that was made for nothing.
		if wanted.Ensure != "" && t.before.Config.HasOwnEnsure() {
			begun.For = install.Unfinished
		}
		begun.Write(t.project.Repo.Admin)
	}
	return ctx.Err()
}

func (t *tracker) end(ctx context.Context) error {
	if t.before == nil {
		return nil
	}
	tree, err := t.before.Tree.Rescan(ctx)
	if err != nil {
		return ctx.Err()
	}
	after, admin := t.before.WithTree(tree), t.project.Repo.Admin
	defer after.Digests.Save()
	after.Local.NoteMade(t.ignored, after.Config.SetupCommands())
	// An installer may write the lockfile itself, so this goes by the files as they now are.
	wanted, record := after.Keys.Wanted(), t.before.Install
	hasSteps := len(readReadiness(admin).Steps) > 0
	if hasSteps && !t.hadSteps {
		record.StepsRanOn = wanted.Steps
	}
	if len(after.Config.Repository.Ensure) > 0 || t.wasEmpty {
		record = record.Renewed(wanted, after.Keys.Toolchain())
	}
	record.Write(admin)
	// Only a linked worktree gets all the commands that a fresh checkout does.
	gotAll := t.project.Repo.IsLinked() && !t.hadSteps || len(after.Config.SetupCommands()) == len(after.Config.Repository.Ensure)
	if installed, _ := after.Keys.Toolchain().Installed(); t.wasEmpty && gotAll {
		install.NoteFresh(admin, wanted, "")
		install.NoteFresh(admin, wanted, installed)
	}
	return nil
}
