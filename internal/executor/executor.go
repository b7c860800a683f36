// Package executor holds what one invocation needs to run a project's commands:
// the runner, the locks, and the environment that the commands get.
package executor

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/identity"
	"github.com/git-discern/git-discern/internal/logbook"
	"github.com/git-discern/git-discern/internal/proc"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/runner"
	"github.com/git-discern/git-discern/internal/shim"
	"github.com/git-discern/git-discern/internal/trunk"
	"github.com/git-discern/git-discern/internal/turns"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An Executor may serve several worktrees of one repository.
type Executor struct {
	Verb     string
	Progress result.Progress
	Runner   *runner.Runner
	Turns    *turns.Turns

	mu           sync.Mutex
	environments map[*project.Project]environment
	shims        []shim.Shim
}

type environment struct {
	all proc.Env
	own []string
}

// With calls do with a new Executor, and clears up after it.
func With(verb string, progress result.Progress, do func(*Executor) (result.Result, error)) (result.Result, error) {
	x := &Executor{
		Verb: verb, Progress: progress, Runner: runner.New(progress), Turns: turns.New(verb, progress),
		environments: map[*project.Project]environment{},
	}
	defer x.close()
	r, err := do(x)
	r.Hints = append(r.Hints, x.Runner.Hints()...)
	return r, err
}

func (x *Executor) close() {
	x.Runner.Close()
	for _, published := range x.shims {
		if published.Temp != nil {
			published.Temp.Remove()
		}
	}
}

// Lock takes one of the locks of p's worktree or repository.
func (x *Executor) Lock(ctx context.Context, p *project.Project, entry adminstate.Entry) (*turns.Turn, error) {
	return x.Turns.Take(ctx, turns.Request{Admin: p.Repo.Admin, Entry: entry, Dir: p.Repo.Dir()})
}

// Task prepares commands to run in p's worktree, under the gate's timeout.
func (x *Executor) Task(ctx context.Context, p *project.Project, name string, commands []string) runner.Task {
	env := x.environment(ctx, p)
	return runner.Task{
		Name: name, Commands: commands, Root: p.Repo.Dir(), Timeout: p.Config.Gate.Timeout,
		Env: env.all.With(x.Turns.Setting()), OwnEnv: env.own,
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
	env.all = git.ProjectEnv().With("DISCERN_ROOT="+p.Repo.Dir(), trunk.Variable+"="+found.Name)
	if p.Repo.Root != "" {
		id, _ := identity.Ensure(ctx, p.Repo, x.Turns, p.Slug())
		variables := p.Variables(id)
		env.all, env.own = env.all.With(variables...), variables[len(id.Variables()):]
	}
	if published, err := shim.Ensure(&p.Repo.Admin); err == nil {
		env.all, x.shims = published.Lead(env.all), append(x.shims, published)
	}
	x.environments[p] = env
	return env
}

// Log adds a run that began at start to the logbook, if the project keeps one.
func (x *Executor) Log(ctx context.Context, p *project.Project, start time.Time, run logbook.Run, err error) {
	if !p.Config.Project.Logbook {
		return
	}
	run.At, run.Verb, run.Duration = start.Truncate(time.Second), x.Verb, result.MillisOf(time.Since(start))
	run.Branch, run.Commit = cmp.Or(run.Branch, p.Repo.Head.Branch), p.Repo.Head.Commit.Short()
	if err != nil {
		run.Error = result.AsFailure(err).Code
	}
	_ = logbook.Append(ctx, p.Repo.Admin, run)
}
