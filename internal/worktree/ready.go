package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree/ledger"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// readiness is what has been done to a worktree, and is not to be done again.
type readiness struct {
	// Copied has the ctime of each file from .worktreeinclude when it arrived.
	Copied map[string]int64 `json:"copied,omitempty"`
	// Steps has the setup steps that have succeeded, as the config spells them.
	Steps []string `json:"steps,omitempty"`
}

func readReadiness(admin adminstate.Dirs) *readiness {
	state, _ := record.Read[readiness](admin.Path(adminstate.Readiness))
	if state.Copied == nil {
		state.Copied = map[string]int64{}
	}
	return &state
}

func (r *readiness) write(admin adminstate.Dirs) error {
	return record.Write(admin.Path(adminstate.Readiness), r)
}

func (r *readiness) unchangedCopies(root string) (names []string) {
	for name, ctime := range r.Copied {
		if digests.Lstat(filepath.Join(root, name)).Ctime == ctime {
			names = append(names, name)
		}
	}
	return names
}

// Ensure does what is still missing for p's worktree to be ready. If its HEAD
// has just moved, previous is where it was, and submodules follow.
func (m *Manager) Ensure(ctx context.Context, p *project.Project, previous git.ID) error {
	if err := p.Repo.NeedWorktree(); err != nil {
		return err
	}
	if !m.DryRun {
		// Where the lock cannot be made, the plan's own probe decides.
		held, err := m.Executor.Lock(ctx, p, adminstate.LifecycleLock)
		if result.Is(err, result.NestedRun, result.Interrupted) {
			return err
		}
		defer held.Release()
	}
	return m.ensureLocked(ctx, p, previous)
}

// ensureLocked is Ensure for a caller that holds the lifecycle lock.
func (m *Manager) ensureLocked(ctx context.Context, p *project.Project, previous git.ID) error {
	plan, err := m.planReadiness(ctx, p, previous)
	if err != nil {
		return err
	}
	// A job may run a hook that leads here, and cannot wait for its own gate.
	if len(plan) > 0 && !m.DryRun {
		if err := m.awaitGate(ctx, p); err != nil && !result.Is(err, result.NestedRun) {
			return err
		}
	}
	// Once a task is ready its start is over, whichever command finished it.
	started := intent{Path: p.Repo.Root, Branch: p.Repo.Head.Branch}
	if started.Branch != "" && started.isStored(p.Repo.Admin) && paths.Exists(p.Repo.IndexPath()) {
		plan = append(plan, started.end(p.Repo.Admin))
	}
	return m.run(ctx, plan)
}

func (m *Manager) planReadiness(ctx context.Context, p *project.Project, previous git.ID) (effect.Plan, error) {
	fleet, err := tasks.List(ctx, p)
	if err != nil {
		return nil, err
	}
	plan, err := m.planSubmodules(ctx, fleet, p.Repo, previous)
	if err != nil {
		return nil, err
	}
	ensureRepository := m.planInstall(p, install.EnsureOf(p.Config))
	// A move of HEAD calls for an install only if it has changed what that depends on.
	if previous != "" && len(plan) == 0 {
		if ensureRepository != nil && install.IsUpToDate(ctx, p) {
			ensureRepository = nil
		}
	}
	if !p.Repo.IsLinked() {
		return append(plan, ensureRepository...), nil
	}
	state := readReadiness(p.Repo.Admin)
	copies, err := planIncludes(ctx, fleet, p.Repo, state)
	if err != nil {
		return nil, err
	}
	resources, err := m.planResources(p)
	return slices.Concat(plan, copies, resources, ensureRepository, m.planSetup(p, state)), err
}

func (m *Manager) planResources(p *project.Project) (plan effect.Plan, err error) {
	var entries []ledger.Entry
	if id, found := identity.Read(p.Repo.Admin); found {
		if entries, err = ledger.Of(p.Repo.Admin, id.Token); err != nil {
			return nil, err
		}
	} else {
		plan = effect.Plan{{
			Summary: "give the worktree its port and handles", Targets: []adminstate.Target{p.Repo.Admin.Target(adminstate.Identity)},
			Apply: func(ctx context.Context) error {
				_, err := identity.Ensure(ctx, p.Repo, m.Executor.Locks, p.Slug())
				return err
			},
		}}
	}
	for _, resource := range p.Config.Worktree.Resources {
		plan = append(plan, m.resourceEffects(p, resource, entries)...)
	}
	return plan, nil
}

func (m *Manager) planSetup(p *project.Project, state *readiness) (plan effect.Plan) {
	for _, command := range install.SetupOf(p.Config) {
		if !command.IsOnce {
			plan = append(plan, m.planInstall(p, command)...)
			continue
		}
		if slices.Contains(state.Steps, command.Run[0]) {
			continue
		}
		plan = append(append(plan, m.planInstall(p, command)...), effect.Effect{
			Targets: []adminstate.Target{p.Repo.Admin.Target(adminstate.Readiness)},
			Apply: func(context.Context) error {
				state.Steps = append(state.Steps, command.Run[0])
				return state.write(p.Repo.Admin)
			},
		})
	}
	return plan
}
