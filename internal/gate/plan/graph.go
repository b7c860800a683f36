package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/project/config"
)

// graph links the targets to what they depend on. Nodes come out in an order
// in which each follows its dependencies, and otherwise in file order.
type graph struct {
	goal Goal
	// byName has each step by its name, and each package's by their definition's too.
	byName      map[string][]*config.Job
	definitions map[string]*config.Job
	builds      []*config.Job
	// generators are those that write ignored files.
	generators []generator
	// passedOver has, for each job, the packages in which a ^ of its needs found no step.
	passedOver map[config.JobID][]string
	byID       map[config.JobID]*Node
	nodes      []*Node
	// trail has the jobs whose dependencies are being added.
	trail []*config.Job
	// err is why the graph is not whole.
	err error
}

func newGraph(c *config.Config, goal Goal) *graph {
	g := &graph{
		goal: goal, byName: map[string][]*config.Job{}, definitions: map[string]*config.Job{},
		passedOver: map[config.JobID][]string{}, byID: map[config.JobID]*Node{},
	}
	for _, job := range c.Jobs {
		g.byName[job.Name()] = []*config.Job{job}
		if job.Packages != nil {
			g.byName[job.ID.Name] = append(g.byName[job.ID.Name], job)
		}
		if job.Stage == config.Build {
			g.builds = append(g.builds, job)
		}
	}
	for _, job := range c.Definitions() {
		g.definitions[job.Name()] = job
	}
	return g
}

func (g *graph) dependencies(job *config.Job) (jobs []*config.Job) {
	needs := job.Needs
	switch {
	case job.Producer() != "":
		needs = append([]string{job.Producer()}, needs...)
	case needs != nil || job.Stage == config.Fix || job.Stage == config.Build || job.PerFile || g.goal.Command == Prepare:
	case job.Packages != nil:
		return g.buildsFor(job)
	default:
		return g.builds
	}
	if job.Packages != nil {
		return g.neededInPackage(job)
	}
	for _, name := range needs {
		jobs = append(jobs, g.byName[name]...)
	}
	return jobs
}

func (g *graph) add(job *config.Job) *Node {
	if node := g.byID[job.ID]; node != nil {
		if !node.isLinked {
			g.fail(cycleFailure(append(g.trail[slices.Index(g.trail, job):], job)))
		}
		return node
	}
	node := &Node{Job: job}
	g.byID[job.ID], g.trail = node, append(g.trail, job)
	needed := g.dependencies(job)
	node.asked = len(needed)
	for _, dependency := range g.withGenerators(job, needed) {
		if g.err == nil {
			node.Deps = append(node.Deps, g.add(dependency))
		}
	}
	if job.Producer() != "" && g.err == nil {
		node.Producer = node.Deps[0]
	}
	node.isLinked, g.trail = true, g.trail[:len(g.trail)-1]
	g.nodes = append(g.nodes, node)
	return node
}

func (g *graph) fail(err error) { g.err = cmp.Or(g.err, err) }

func cycleFailure(cycle []*config.Job) error {
	names := make([]string, len(cycle))
	for i, job := range cycle {
		names[i] = job.Name()
	}
	return result.Fail(result.InvalidConfig, "needs form a cycle: %s", strings.Join(names, " → ")).
		Next("Take one of those dependencies out of the packages' manifests, or out of needs in %s.", config.FileName)
}

// addMeasureOnly adds each standard that reads the output of a job that is in the
// graph anyway. Output is not stored, so measuring now is what keeps a later
// `done` from running that job again.
func (g *graph) addMeasureOnly(jobs []*config.Job) {
	isMissing := func(job *config.Job) bool { return g.byID[job.ID] == nil }
	for _, job := range jobs {
		if job.Producer() == "" || job.IsOnDemand() || g.byID[job.ID] != nil {
			continue
		}
		if !slices.ContainsFunc(g.dependencies(job), isMissing) {
			g.add(job).MeasureOnly = true
		}
	}
}
