package worktree

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/ledger"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// resourceEffects creates a resource if the ledger does not have it as created,
// and then ensures it.
func (m *Manager) resourceEffects(p *project.Project, resource *config.Resource, entries []ledger.Entry) (plan effect.Plan) {
	name, failed := "resources."+resource.Name, false
	optional := func(e effect.Effect) effect.Effect {
		apply := e.Apply
		e.Apply = func(ctx context.Context) error {
			if failed {
				return nil
			}
			err := apply(ctx)
			if !resource.Required && result.Is(err, result.LifecycleFailed) {
				failed = true
				m.hint("Going on without the resource %s, which is not required: %v", resource.Name, err)
				return nil
			}
			return err
		}
		return e
	}
	at := slices.IndexFunc(entries, func(entry ledger.Entry) bool { return entry.Name == resource.Name })
	if at < 0 || !entries[at].Created {
		plan = append(plan, optional(effect.Effect{
			Summary: "create the resource " + resource.Name,
			Targets: []adminstate.Target{p.Repo.Admin.Target(adminstate.Ledger), p.Repo.Admin.Target(adminstate.Identity)},
			Apply: func(ctx context.Context) error {
				// A create that was cut short may have left half a resource in the way.
				if at >= 0 {
					m.destroyQuietly(ctx, p, entries[at])
				}
				return m.create(ctx, p, resource)
			},
		}))
	}
	if len(resource.Ensure) > 0 {
		plan = append(plan, optional(m.commandEffect(p, name+".ensure", resource.Ensure, resource)))
	}
	return plan
}

func (m *Manager) create(ctx context.Context, p *project.Project, resource *config.Resource) error {
	id, err := identity.Ensure(ctx, p.Repo, m.Executor.Locks, p.Slug())
	if err != nil {
		return err
	}
	tokens := identity.Tokens{Identity: id, Dir: p.Repo.Root, ResourceName: resource.Name}
	entry := ledger.Entry{
		Name: resource.Name, Worktree: p.Repo.Root, Token: id.Token, At: time.Now().UTC(),
		Destroy: tokens.InCommands(resource.Destroy), Env: append(id.AllVariables(p), tokens.Variable()),
		Timeout: result.MillisOf(p.Config.Gate.Timeout), Retries: resource.Retries, GC: resource.GC,
	}
	if err := entry.Write(p.Repo.Admin); err != nil {
		return err
	}
	if len(resource.Create) > 0 {
		if err := m.commandEffect(p, "resources."+resource.Name+".create", resource.Create, resource).Apply(ctx); err != nil {
			return err
		}
	}
	entry.Created = true
	return entry.Write(p.Repo.Admin)
}

// destroyTask runs in the resource's worktree, or in p's if that is gone.
func (m *Manager) destroyTask(ctx context.Context, p *project.Project, entry ledger.Entry) runner.Task {
	task := m.Executor.Task(ctx, p, "resources."+entry.Name+".destroy", entry.Destroy)
	if paths.IsDir(entry.Worktree) {
		task.Root = entry.Worktree
	}
	task.Env = task.Env.With(entry.Env...).With("DISCERN_ROOT=" + task.Root)
	task.OwnEnv = entry.Env
	task.Timeout = entry.Timeout.Duration()
	return task
}

func (m *Manager) destroyQuietly(ctx context.Context, p *project.Project, entry ledger.Entry) {
	m.Executor.Runner.Run(ctx, m.destroyTask(ctx, p, entry))
}

// destroyEffect keeps the ledger's entry unless the resource is known to be gone.
func (m *Manager) destroyEffect(p *project.Project, entry ledger.Entry) effect.Effect {
	return effect.Effect{
		Summary: fmt.Sprintf("destroy the resource %s of %s", entry.Name, entry.Worktree),
		Targets: []adminstate.Target{p.Repo.Admin.Target(adminstate.Ledger)},
		Apply: func(ctx context.Context) error {
			// Another command may have destroyed it since the ledger was read, and its name may be in use again.
			if len(entry.Destroy) > 0 && paths.Exists(entry.Path(p.Repo.Admin)) {
				if err := m.runTask(ctx, m.destroyTask(ctx, p, entry), "destroy", entry.Retries); err != nil {
					return result.AsFailure(err).Next("The ledger keeps that resource. Mend what stops its destroy command, then run this command again.\n"+
						"That command is on record, and no edit of the config changes it. If it is wrong, destroy the resource by hand and forget it with: rm %s", text.ShellQuote(entry.Path(p.Repo.Admin)))
				}
			}
			return entry.Remove(p.Repo.Admin)
		},
	}
}
