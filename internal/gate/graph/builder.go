package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

type builder struct {
	goal Goal
	// byName has each step by its name, and each package's by their definition's too.
	byName      map[string][]*config.Job
	definitions map[string]*config.Job
	builds      []*config.Job
	generators  []*config.Job
	// passedOver has, for each job, the packages in which a ^ of its needs found no step.
	passedOver map[config.JobID][]string

	linked map[string]*Node
	nodes  []*Node
	// trail has the jobs whose needs are being added.
	trail []*config.Job
	// err is why the graph is not whole.
	err error
}

func newBuilder(c *config.Config, goal Goal, generators []*config.Job) *builder {
	g := &builder{
		goal: goal, generators: generators, byName: map[string][]*config.Job{}, definitions: map[string]*config.Job{},
		passedOver: map[config.JobID][]string{}, linked: map[string]*Node{},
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

func (g *builder) needsOf(job *config.Job) (jobs []*config.Job) {
	names := job.Needs
	switch {
	case job.Producer() != "":
		names = append([]string{job.Producer()}, names...)
	case !needsBuildsByDefault(job):
	case job.Packages != nil:
		return g.buildsFor(job)
	default:
		return g.builds
	}
	if job.Packages != nil {
		return g.neededInPackage(job)
	}
	for _, name := range names {
		jobs = append(jobs, g.byName[name]...)
	}
	return jobs
}

func needsBuildsByDefault(job *config.Job) bool {
	if job.Needs != nil || job.PerFile {
		return false
	}
	return job.Stage.Compare(config.Build) > 0
}

// withGenerators adds to a job's needs the generators whose ignored files it may read.
func (g *builder) withGenerators(job *config.Job, needs []*config.Job) []*config.Job {
	if job.Stage == config.Fix || job.PerFile {
		return needs
	}
	for _, generator := range g.generators {
		if g.mayRead(job, generator) && !slices.Contains(needs, generator) {
			needs = append(slices.Clip(needs), generator)
		}
	}
	return needs
}

// mayRead is false only for a package's generator that keeps to packages which the job's does not depend on.
func (g *builder) mayRead(job, generator *config.Job) bool {
	if job.Packages == nil || generator.Packages == nil {
		return true
	}
	reached := append(g.packagesOf(job).Reaches(job.ID.Package), job.ID.Package, workspace.Root)
	return slices.ContainsFunc(pattern.Compile(generator.OutputPatterns()).Roots(), func(root string) bool {
		owner := job.Packages.Owner(path.Join(root, "any"))
		return !job.Packages.Has(owner) || slices.Contains(reached, owner)
	})
}

func (g *builder) add(job *config.Job) *Node {
	if node := g.linked[job.Name()]; node != nil {
		if !node.isLinked {
			g.fail(cycleFailure(append(g.trail[slices.Index(g.trail, job):], job)))
		}
		return node
	}
	node := &Node{Job: job, IsSkipped: g.goal.Skips(job), others: g.linked}
	node.upstream = sync.OnceValue(node.findUpstream)
	g.linked[job.Name()], g.trail = node, append(g.trail, job)
	if !node.IsSkipped {
		g.link(node)
	}
	node.isLinked, g.trail = true, g.trail[:len(g.trail)-1]
	g.nodes = append(g.nodes, node)
	return node
}

func (g *builder) link(node *Node) {
	needs := g.needsOf(node.Job)
	node.asked = len(needs)
	for _, need := range g.withGenerators(node.Job, needs) {
		node.Needs = append(node.Needs, g.add(need))
		if g.err != nil {
			return
		}
	}
	if node.Job.Producer() != "" {
		node.Producer = node.Needs[0]
		// With no output to read, there is nothing to measure.
		node.IsSkipped = node.Producer.IsSkipped
	}
}

func (g *builder) fail(err error) { g.err = cmp.Or(g.err, err) }

func cycleFailure(cycle []*config.Job) error {
	names := make([]string, len(cycle))
	for i, job := range cycle {
		names[i] = job.Name()
	}
	return result.Fail(result.InvalidConfig, "needs form a cycle: %s", strings.Join(names, " → ")).
		Next("Take one of those dependencies out of the packages' manifests, or out of needs in %s.", config.FileName)
}

// addMeasureOnly adds each standard that reads the output of a job that is in the
// graph anyway. Measuring now is what keeps a later `done` from running that job again.
func (g *builder) addMeasureOnly(jobs []*config.Job) {
	isMissing := func(job *config.Job) bool { return g.linked[job.Name()] == nil }
	for _, job := range jobs {
		if job.Producer() == "" || job.IsOnDemand() {
			continue
		}
		if isMissing(job) && !slices.ContainsFunc(g.needsOf(job), isMissing) {
			g.add(job).MeasureOnly = true
		}
	}
}
