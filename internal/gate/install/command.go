package install

import (
	"slices"
	"strconv"
	"time"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// A Command is one step of readying a worktree.
type Command struct {
	Name string
	Run  []string
	// IsOnce says that it must not run twice in a worktree. Watching may take a second
	// run, so it is watched only where InScratch says that the worktree can be made anew.
	IsOnce, InScratch bool
	// Copies has the ignored files that are still as they were copied from the main checkout.
	Copies []string
	// isDetected says that no config asks for it.
	isDetected bool
}

// EnsureOf is a config's repository.ensure. It may have nothing to run.
func EnsureOf(c *config.Config) Command { return Command{Name: Ensure, Run: c.Repository.Ensure} }

// SetupOf lists the commands that only a linked worktree gets.
func SetupOf(c *config.Config) (commands []Command) {
	for i, step := range c.Worktree.Steps {
		name := "worktree.setup.steps." + strconv.Itoa(i+1)
		commands = append(commands, Command{Name: name, Run: []string{step}, IsOnce: true})
	}
	if len(c.Worktree.Ensure) > 0 {
		commands = append(commands, Command{Name: "worktree.setup.ensure", Run: c.Worktree.Ensure})
	}
	return commands
}

// Detected is what installs a fresh checkout's packages, if the config has no command that readies one.
func Detected(c *config.Config, files detect.Files) Command {
	command := Command{Name: Ensure, isDetected: true}
	if len(c.SetupCommands()) == 0 {
		command.Run = detect.Install(files)
	}
	return command
}

// commandsOf lists all that a fresh checkout gets, in order.
func commandsOf(c *view.Checkout) []Command {
	all := append([]Command{Detected(c.Config, c.Files), EnsureOf(c.Config)}, SetupOf(c.Config)...)
	return slices.DeleteFunc(all, func(command Command) bool { return len(command.Run) == 0 })
}

// A commandView is a checkout as a command finds it. It implements fact.View.
type commandView struct {
	*view.Job
	infer.Setup
}

func (command Command) job() *config.Job {
	return &config.Job{ID: config.JobID{Name: command.Name}, Stage: config.Fix, Run: command.Run, Observe: true}
}

func (command Command) in(c *view.Checkout) commandView {
	return commandView{c.For(graph.Alone(command.job()), view.NewProducts(), time.Time{}), c.Infer.SetupOf(command.Run)}
}

// onlyInstalls reports whether the command is a package manager's, and does nothing else.
func (v commandView) onlyInstalls() bool { return v.IsInstall && v.IsReadable }

func (v commandView) Required(fact.Set) fact.Set { return v.Facts }

func (v commandView) State(f fact.Fact) string {
	if inferred, isInferred := v.Facts.Find(f.Kind, f.Name); isInferred {
		return inferred.State
	}
	return v.Job.State(f)
}

// Ready gives an imagined checkout the files that its commands would make. It names a command whose
// files are not known, or returns "". One that the worktree ran itself is preferred, since it has its names in it.
func Ready(c *view.Checkout, results *store.Store) (unknown string) {
	own := Read(c.Project.Repo.Admin)
	for _, command := range commandsOf(c) {
		candidates := results.Of(command.Name).Passes()
		if ran := own.Of(command.Name); ran != nil {
			if at := slices.IndexFunc(candidates, ran.Is); at > 0 {
				candidates[0], candidates[at] = candidates[at], candidates[0]
			}
		}
		// A checkout with no packages is a fresh one too, where no config asks for any.
		if !command.ready(c, candidates) && !command.isDetected {
			return command.Name
		}
	}
	return ""
}

func (command Command) ready(c *view.Checkout, candidates []*store.Result) bool {
	if len(candidates) == 0 {
		return false
	}
	v := command.in(c)
	isListing := func(f fact.Fact) bool { return f.Kind == fact.Listing && !f.IsOutside() }
	for _, candidate := range candidates {
		// Its listings were taken when it had ended, and have its own files in them.
		if fact.Holds(fact.Check(candidate.Facts.Filter(func(f fact.Fact) bool { return !isListing(f) }), v)) {
			c.Ready(candidate.Made)
			return fact.Holds(fact.Check(candidate.Facts.Filter(isListing).With(v.Facts.List()...), v))
		}
	}
	return false
}
