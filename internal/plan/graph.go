package plan

import (
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/text"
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

// graph links the targets to what they depend on. Nodes come out in an order
// in which each follows its dependencies, and otherwise in file order.
type graph struct {
	goal   Goal
	byName map[string]*config.Job
	builds []string
	nodeOf map[*config.Job]*Node
	nodes  []*Node
}

func newGraph(c *config.Config, goal Goal) *graph {
	g := &graph{goal: goal, byName: map[string]*config.Job{}, nodeOf: map[*config.Job]*Node{}}
	for _, job := range c.Jobs {
		g.byName[job.Name] = job
		if job.Stage == config.Build {
			g.builds = append(g.builds, job.Name)
		}
	}
	return g
}

func (g *graph) dependencies(job *config.Job) []string {
	switch {
	case job.Producer() != "":
		return append([]string{job.Producer()}, job.Needs...)
	case job.Needs != nil || job.Stage == config.Fix || job.Stage == config.Build || g.goal.Command == Prepare:
		return job.Needs
	default:
		return g.builds
	}
}

func (g *graph) add(job *config.Job) *Node {
	if node := g.nodeOf[job]; node != nil {
		return node
	}
	node := &Node{Job: job}
	for _, name := range g.dependencies(job) {
		node.Deps = append(node.Deps, g.add(g.byName[name]))
	}
	if job.Producer() != "" {
		node.Producer = node.Deps[0]
	}
	g.nodeOf[job] = node
	g.nodes = append(g.nodes, node)
	return node
}

// addRiders enrols each standard that reads the output of a job that is in the
// graph anyway. Output is not stored, so measuring now is what keeps a later
// `done` from running that job again.
func (g *graph) addRiders(jobs []*config.Job) {
	isMissing := func(name string) bool { return g.nodeOf[g.byName[name]] == nil }
	for _, job := range jobs {
		if job.Producer() == "" || g.nodeOf[job] != nil {
			continue
		}
		if !slices.ContainsFunc(g.dependencies(job), isMissing) {
			g.add(job).Rider = true
		}
	}
}
