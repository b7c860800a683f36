package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Command is one of the ways to run jobs.
type Command string

// The commands.
const (
	Done      Command = "done"
	Prepare   Command = "prepare"
	Test      Command = "test"
	Standards Command = "standards"
)

// A Goal is what was asked for.
type Goal struct {
	Command Command
	// Only narrows the command to these steps and what they depend on.
	Only []string
	// Args go to the one job of Test.
	Args  []string
	Rerun bool
	// Skip names the jobs that are left out.
	Skip []string
	// AtCommit leaves out the jobs that have `at_commit = false`.
	AtCommit bool
}

// IsWholeGate reports whether reaching the goal earns a gate receipt.
func (g Goal) IsWholeGate() bool { return g.Command == Done && len(g.Only)+len(g.Skip) == 0 }

// Skips reports whether the goal leaves a job out, whatever needs it.
func (g Goal) Skips(job *config.Job) bool {
	if g.AtCommit && !job.AtCommit {
		return !slices.ContainsFunc(g.Only, func(name string) bool { return Names(name, job) })
	}
	return slices.ContainsFunc(g.Skip, func(name string) bool { return Names(name, job) })
}

// Names reports whether a name that a user typed stands for a step, or for all the steps of its definition.
func Names(name string, job *config.Job) bool {
	name = strings.TrimPrefix(name, "jobs.")
	return name == job.Name() || name == job.ID.Name
}

// Targets returns the jobs that the goal names, without what they depend on.
func (g Goal) Targets(c *config.Config) ([]*config.Job, error) {
	for _, name := range g.Skip {
		if _, err := (Goal{Command: Done, Only: g.Skip}).find(c, name); err != nil {
			return nil, err
		}
	}
	var targets []*config.Job
	isTarget := map[*config.Job]bool{}
	for _, name := range g.Only {
		jobs, err := g.find(c, name)
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if !isTarget[job] {
				targets, isTarget[job] = append(targets, job), true
			}
		}
	}
	if len(g.Only) == 0 {
		targets = slices.DeleteFunc(slices.Clone(c.Jobs), func(job *config.Job) bool { return !g.includes(job) })
	}
	if len(targets) == 0 && c.IsExpanded() && g.Command != Prepare {
		return nil, result.Fail(result.NoJobs, "there is nothing to run: no package has the file that if_exists asks for").
			Next("Correct if_exists in %s. Its patterns are from each package's folder.", config.FileName)
	}
	return targets, nil
}

func (g Goal) includes(job *config.Job) bool {
	switch g.Command {
	case Prepare:
		return job.Stage == config.Fix || job.Stage == config.Check && job.Kind == config.PlainJob
	case Test:
		return job.Stage == config.Test && job.Kind == config.PlainJob
	case Standards:
		return job.Kind == config.StandardJob
	default:
		return !job.IsOnDemand() || len(g.Only) > 0
	}
}

// find takes the name of a job for each package as all its steps.
func (g Goal) find(c *config.Config, name string) ([]*config.Job, error) {
	if job := c.Job(name); job != nil && g.includes(job) {
		return []*config.Job{job}, nil
	}
	plain, dir, hasDir := strings.Cut(strings.TrimPrefix(name, "jobs."), "@")
	for _, job := range c.Definitions() {
		if job.Each == nil || job.Name() != plain || !g.includes(job) {
			continue
		}
		// Before the packages are known, the definition stands for any of its steps.
		steps := slices.DeleteFunc(slices.Clone(c.Jobs), func(step *config.Job) bool {
			return step.ID.Name != plain || hasDir && c.IsExpanded() && step.ID.Package != path.Clean(dir)
		})
		if len(steps) > 0 || !hasDir {
			return steps, nil
		}
	}
	noun, names := "job", []string(nil)
	for _, job := range c.Jobs {
		if g.includes(job) {
			names = append(names, job.Name())
		}
	}
	if job := c.Job(name); job != nil && g.Command != Standards {
		return nil, result.Fail(result.UnknownJob, "%s does not run %s", g.Command, job.Name()).Next("Run it with: git discern done --only %s", text.ShellQuote(name))
	}
	if g.Command == Standards {
		if job := c.Job(config.StandardJob.StepName(name)); job != nil {
			return []*config.Job{job}, nil
		}
		noun, names = "standard", c.StandardNames()
	}
	failure := result.Fail(result.UnknownJob, "there is no %s %q%s", noun, name, text.DidYouMean(name, names))
	if len(names) == 0 {
		return nil, failure.Next("Define it in %s.", config.FileName)
	}
	return nil, failure.Next("Name one of: %s", text.Names(names))
}
