package worktree

import (
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

const teardownKey = "worktree.teardown"

// planTeardown runs worktree.teardown before w goes. A failure keeps the
// worktree, unless goOn is set or its folder is already gone.
func (m *Manager) planTeardown(fleet *tasks.Fleet, w git.Worktree, goOn bool) effect.Plan {
	id, wasReadied := identity.Read(w.Admin)
	own, _ := config.Load(w.Path, nil)
	// The trunk may have got its teardown after the task began.
	if len(own.Worktree.Teardown) == 0 && wasReadied && !tasks.IsScratch(w) || !tasks.IsPresent(w) {
		own = fleet.Project.Config
	}
	commands := own.Worktree.Teardown
	if len(commands) == 0 || !wasReadied && (!tasks.IsPresent(w) || tasks.IsScratch(w)) {
		return nil
	}
	p := &project.Project{Repo: fleet.Project.Repo.In(w, ""), Objects: fleet.Project.Objects, Config: own}
	return effect.Plan{{Summary: "run " + teardownKey + ": " + strings.Join(commands, " && "), Apply: func(ctx context.Context) (err error) {
		if tasks.IsPresent(w) {
			err = m.runTask(ctx, m.commandTask(ctx, p, teardownKey, commands, ""), "destroy", 0)
		} else if w.IsStillListed() {
			goOn, err = true, m.tearDownVanished(ctx, fleet.Project, p, id)
		}
		switch {
		case !result.Is(err, result.LifecycleFailed):
			return err
		case goOn:
			m.hint("Something that %s started may still be running: %v", tasks.Name(w), err)
			return nil
		}
		return result.AsFailure(err).Next("Mend that command, or go on past it with: git discern worktree drop --force %s", text.ShellQuote(tasks.Name(w)))
	}}}
}

// tearDownVanished runs in an empty folder. In another checkout, a command such
// as `docker compose down` would stop that checkout's servers.
func (m *Manager) tearDownVanished(ctx context.Context, caller, gone *project.Project, id identity.Identity) error {
	empty, err := tempdir.Work.Create()
	if err != nil {
		return err
	}
	defer empty.Remove()
	tokens := identity.Tokens{Identity: id, Dir: gone.Repo.Root}
	task := m.Executor.Task(ctx, caller, teardownKey, tokens.InCommands(gone.Config.Worktree.Teardown))
	task.Root, task.OwnEnv = empty.Path, append(id.AllVariables(gone), "DISCERN_ROOT="+gone.Repo.Root, tokens.Variable())
	task.Env = task.Env.With(task.OwnEnv...)
	return m.runTask(ctx, task, "destroy", 0)
}
