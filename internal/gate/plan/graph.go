package plan

import (
	"slices"

	"github.com/git-discern/git-discern/internal/project/config"
)

// graph links the targets to what they depend on. Nodes come out in an order
// in which each follows its dependencies, and otherwise in file order.
type graph struct {
	goal   Goal
	byName map[string]*config.Job
	builds []string
	byID   map[config.JobID]*Node
	nodes  []*Node
}

func newGraph(c *config.Config, goal Goal) *graph {
	g := &graph{goal: goal, byName: map[string]*config.Job{}, byID: map[config.JobID]*Node{}}
	for _, job := range c.Jobs {
		g.byName[job.Name()] = job
		if job.Stage == config.Build {
			g.builds = append(g.builds, job.Name())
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
	if node := g.byID[job.ID]; node != nil {
		return node
	}
	node := &Node{Job: job}
	for _, name := range g.dependencies(job) {
		node.Deps = append(node.Deps, g.add(g.byName[name]))
	}
	if job.Producer() != "" {
		node.Producer = node.Deps[0]
	}
	g.byID[job.ID] = node
	g.nodes = append(g.nodes, node)
	return node
}

// addMeasureOnly adds each standard that reads the output of a job that is in the
// graph anyway. Output is not stored, so measuring now is what keeps a later
// `done` from running that job again.
func (g *graph) addMeasureOnly(jobs []*config.Job) {
	isMissing := func(name string) bool { return g.byID[g.byName[name].ID] == nil }
	for _, job := range jobs {
		if job.Producer() == "" || g.byID[job.ID] != nil {
			continue
		}
		if !slices.ContainsFunc(g.dependencies(job), isMissing) {
			g.add(job).MeasureOnly = true
		}
	}
}
