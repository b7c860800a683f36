package graph

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

func (g *builder) packagesOf(job *config.Job) *workspace.Graph {
	packages, err := job.Packages.Workspace.Graph()
	if err != nil {
		g.fail(err)
		return &workspace.Graph{}
	}
	return packages
}

// neededInPackage resolves the needs of one package's step. Where a package has
// no step of that name, what that step would have needed takes its place.
func (g *builder) neededInPackage(job *config.Job) (jobs []*config.Job) {
	packages, seen := g.packagesOf(job), map[config.JobID]bool{}
	var passedOver []string
	var need func(name, dir string)
	need = func(name, dir string) {
		plain, isUpstream := strings.CutPrefix(name, config.Upstream)
		definition, id := g.definitions[plain], config.JobID{Package: dir, Name: name}
		if seen[id] {
			return
		}
		seen[id] = true
		switch {
		case definition == nil || definition.Each == nil:
			jobs = append(jobs, g.byName[name]...)
		case isUpstream:
			for _, other := range packages.Needs(dir) {
				need(plain, other)
				if g.byName[config.JobID{Package: other, Name: plain}.String()] == nil {
					passedOver = append(passedOver, other)
					need(name, other)
				}
			}
		case g.byName[id.String()] != nil:
			jobs = append(jobs, g.byName[id.String()]...)
		case dir == job.ID.Package && g.leavesOut(name, dir):
			jobs = append(jobs, g.byName[name]...) // It is for other folders altogether.
		default:
			for _, inherited := range definition.Needs {
				need(inherited, dir)
			}
		}
	}
	for _, name := range job.Needs {
		need(name, job.ID.Package)
	}
	g.passedOver[job.ID] = slices.DeleteFunc(passedOver, func(dir string) bool { return dir == job.ID.Package })
	return jobs
}

// buildsFor leaves out the builds of the packages that the job's own does not depend on.
func (g *builder) buildsFor(job *config.Job) (builds []*config.Job) {
	reached := g.packagesOf(job).Reaches(job.ID.Package)
	for _, build := range g.builds {
		dir := build.ID.Package
		_, isReached := slices.BinarySearch(reached, dir)
		isAnother := dir != job.ID.Package && job.Packages.Has(dir)
		if isReached || !isAnother {
			builds = append(builds, build)
		}
	}
	return builds
}

// findOtherPackages sets each node's OtherPackages, and reports what kept the graph from being whole.
func (g *builder) findOtherPackages() error {
	place := map[string]int{}
	for _, node := range g.nodes {
		if _, known := place[node.Job.ID.Package]; !known {
			place[node.Job.ID.Package] = len(place)
		}
	}
	// keyed has, for each node, the packages of which it needs a job, directly or not.
	keyed := make(map[*Node]pattern.Set, len(g.nodes))
	for _, node := range g.nodes {
		if g.err != nil {
			break
		}
		keyed[node] = pattern.NewSet(len(place))
		for _, dep := range node.Needs[:node.asked] {
			keyed[node].Add(keyed[dep])
			keyed[node].Insert(place[dep.Job.ID.Package])
		}
		if job := node.Job; job.Packages != nil && job.Inputs == nil {
			node.OtherPackages = slices.DeleteFunc(g.packagesOf(job).Reaches(job.ID.Package), func(dir string) bool {
				at, hasJob := place[dir]
				return hasJob && keyed[node].Next(at, at+1) == at
			})
		}
		node.Unbuilt = slices.Compact(slices.Sorted(slices.Values(g.passedOver[node.Job.ID])))
	}
	return g.err
}

// leavesOut reports whether a job runs in some packages, and not in this one.
func (g *builder) leavesOut(name, dir string) bool {
	return len(g.byName[name]) > 0 && !g.byName[name][0].Packages.Has(dir)
}
