package plan

import (
	"slices"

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
	// Only narrows Done or Standards to these steps and what they depend on.
	Only  []string
	Rerun bool
}

// IsWholeGate reports whether reaching the goal earns a gate receipt.
func (g Goal) IsWholeGate() bool { return g.Command == Done && len(g.Only) == 0 }

// Targets returns the jobs that the goal names, without what they depend on.
func (g Goal) Targets(c *config.Config) ([]*config.Job, error) {
	var targets []*config.Job
	for _, name := range g.Only {
		job, err := g.find(c, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, job) {
			targets = append(targets, job)
		}
	}
	if targets != nil {
		return targets, nil
	}
	return slices.DeleteFunc(slices.Clone(c.Jobs), func(job *config.Job) bool { return !g.includes(job) }), nil
}

// WithDependencies returns the targets, and all that they depend on.
func (g Goal) WithDependencies(c *config.Config, targets []*config.Job) []*config.Job {
	linked := newGraph(c, g)
	for _, job := range targets {
		linked.add(job)
	}
	jobs := make([]*config.Job, len(linked.nodes))
	for i, node := range linked.nodes {
		jobs[i] = node.Job
	}
	return jobs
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
		return true
	}
}

func (g Goal) find(c *config.Config, name string) (*config.Job, error) {
	if job := c.Job(name); job != nil && g.includes(job) {
		return job, nil
	}
	noun, names := "job", c.JobNames()
	if g.Command == Standards {
		if job := c.Job(config.StandardJob.StepName(name)); job != nil {
			return job, nil
		}
		noun, names = "standard", c.StandardNames()
	}
	failure := result.Fail(result.UnknownJob, "there is no %s %q%s", noun, name, text.DidYouMean(name, names))
	if len(names) == 0 {
		return nil, failure.Next("Define it in %s.", config.FileName)
	}
	return nil, failure.Next("Name one of: %s", text.Names(names))
}
