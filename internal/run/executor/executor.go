// Package executor holds what one invocation needs to run a project's commands:
// the runner, the locks, and the environment that the commands get.
package executor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/trunk"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/run"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/logbook"
	"github.com/git-discern/git-discern/internal/state/shim"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An Executor may serve several worktrees of one repository.
type Executor struct {
	Verb     string
	Progress result.Progress
	Runner   *runner.Runner
	Locks    *locks.Locks

	mu           sync.Mutex
	environments map[*project.Project]environment
}

// An environment is what a worktree adds to that of each command in it.
type environment struct {
	// variables are the tools' own, and configured are those of [worktree.env].
	variables, configured []string
	// withheld names the credentials of the shared store.
	withheld []string
	// shim has no folder if it could not be written.
	shim shim.Shim
}

// With calls do with a new Executor, and clears up after it.
func With(verb string, progress result.Progress, do func(*Executor) (result.Result, error)) (result.Result, error) {
	x := &Executor{
		Verb: verb, Progress: progress, Runner: runner.New(progress), Locks: locks.New(verb, progress),
		environments: map[*project.Project]environment{},
	}
	defer x.close()
	r, err := do(x)
	r.Hints = append(r.Hints, x.Runner.Hints()...)
	return r, err
}

func (x *Executor) close() {
	x.Runner.Close()
	for _, env := range x.environments {
		if env.shim.Temp != nil {
			env.shim.Temp.Remove()
		}
	}
}

// Lock takes one of the locks of p's worktree or repository.
func (x *Executor) Lock(ctx context.Context, p *project.Project, entry adminstate.Entry) (*locks.Held, error) {
	return x.Locks.Take(ctx, locks.Request{Admin: p.Repo.Admin, Entry: entry, Dir: p.Repo.Dir()})
}

// Task prepares a lifecycle command to run in p's worktree, under the gate's timeout.
func (x *Executor) Task(ctx context.Context, p *project.Project, name string, commands []string) runner.Task {
	return x.TaskOf(ctx, p, name, run.Invocation{Commands: commands, Inherited: git.ProjectEnv(), Timeout: p.Config.Gate.Timeout})
}

// TaskOf places an invocation in p's worktree.
func (x *Executor) TaskOf(ctx context.Context, p *project.Project, name string, invocation run.Invocation) runner.Task {
	added := x.environment(ctx, p)
	env := invocation.Inherited.Without(invocation.Undeclared(added.withheld)...)
	env = env.With(added.variables...).With(added.configured...)
	if added.shim.Dir != "" {
		env = added.shim.Lead(env)
	}
	return runner.Task{
		Name: name, Commands: invocation.Commands, Files: invocation.FileWords(),
		Root: p.Repo.Dir(), Dir: invocation.Dir, Timeout: invocation.Timeout, AdminDir: p.Repo.Admin.Worktree,
		Env: env.With(x.Locks.Setting()).With(invocation.Own...), OwnEnv: slices.Concat(added.configured, invocation.Own),
	}
}

// environment goes on without the shim or a stored identity: both are advisory.
func (x *Executor) environment(ctx context.Context, p *project.Project) environment {
	x.mu.Lock()
	defer x.mu.Unlock()
	env, known := x.environments[p]
	if known {
		return env
	}
	found, _ := p.Trunk(ctx)
	env.variables = []string{"DISCERN_ROOT=" + p.Repo.Dir(), trunk.Variable + "=" + found.Name}
	if p.Repo.Root != "" {
		id, _ := identity.Ensure(ctx, p.Repo, x.Locks, p.Slug())
		env.variables, env.configured = append(env.variables, id.Variables()...), id.Configured(p)
	}
	env.withheld = trust.StoreCredentials(ctx, p)
	env.shim, _ = shim.Ensure(&p.Repo.Admin)
	x.environments[p] = env
	return env
}

// Log adds a run that began at start to the logbook, if the project keeps one.
func (x *Executor) Log(ctx context.Context, p *project.Project, start time.Time, entry logbook.Run, err error) {
	if !p.Config.Project.Logbook {
		return
	}
	entry.At, entry.Verb, entry.Duration = start.Truncate(time.Second), x.Verb, result.MillisOf(time.Since(start))
	entry.Branch, entry.Commit = cmp.Or(entry.Branch, p.Repo.Head.Branch), p.Repo.Head.Commit.Short()
	if err != nil {
		entry.Error = result.AsFailure(err).Code
	}
	_ = logbook.Append(ctx, p.Repo.Admin, entry)
}
