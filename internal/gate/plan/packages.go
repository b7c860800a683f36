package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/workspace"
	"github.com/git-discern/git-discern/internal/state/digests"
)

func (g *graph) packagesOf(job *config.Job) *workspace.Graph {
	packages, err := job.Packages.Workspace.Graph()
	if err != nil {
		g.fail(err)
		return &workspace.Graph{}
	}
	return packages
}

// neededInPackage resolves the needs of one package's step. Where a package has
// no step of that name, what that step would have needed takes its place.
func (g *graph) neededInPackage(job *config.Job) (jobs []*config.Job) {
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
		case len(g.byName[name]) > 0 && !g.byName[name][0].Packages.Has(dir) && dir == job.ID.Package:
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
func (g *graph) buildsFor(job *config.Job) (builds []*config.Job) {
	reached := g.packagesOf(job).Reaches(job.ID.Package)
	for _, build := range g.builds {
		dir := build.ID.Package
		if _, isReached := slices.BinarySearch(reached, dir); isReached || dir == job.ID.Package || !job.Packages.Has(dir) {
			builds = append(builds, build)
		}
	}
	return builds
}

// findOtherPackages sets each node's OtherPackages, and reports what kept the graph from being whole.
func (g *graph) findOtherPackages() error {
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
		for _, dep := range node.Deps[:node.asked] {
			keyed[node].Add(keyed[dep])
			keyed[node].Insert(place[dep.Job.ID.Package])
		}
		if job := node.Job; job.Packages != nil && job.Inputs == nil {
			node.OtherPackages = slices.DeleteFunc(g.packagesOf(job).Reaches(job.ID.Package), func(dir string) bool {
				at, hasJob := place[dir]
				return hasJob && keyed[node].Next(at, at+1) == at
			})
		}
		// What is used unbuilt has no step whose key could stand for it.
		node.OtherPackages = append(node.OtherPackages, g.passedOver[node.Job.ID]...)
		slices.Sort(node.OtherPackages)
		node.OtherPackages = slices.Compact(node.OtherPackages)
	}
	return g.err
}

func (p *Plan) packageHints() (hints []string) {
	hasStep, seen := map[string]bool{}, map[*workspace.Workspace]bool{}
	for _, job := range p.Snapshot.Config.Jobs {
		hasStep[job.ID.Name] = true
		if job.Packages == nil || seen[job.Packages.Workspace] {
			continue
		}
		seen[job.Packages.Workspace] = true
		if packages, err := job.Packages.Workspace.Graph(); err == nil && packages.Cycle() != nil {
			hints = append(hints, fmt.Sprintf("Packages depend on each other in a cycle, so a change to one runs the jobs of all: %s.",
				text.Line(strings.Join(packages.Cycle(), " → "))))
		}
	}
	for _, job := range p.Snapshot.Config.Definitions() {
		if !hasStep[job.Name()] {
			hints = append(hints, fmt.Sprintf("%s runs nowhere: no package has %s.", job.Name(), text.Names(job.IfExists)))
		}
	}
	return hints
}

// Review compares the gate with the base's: its config, and the packages that it runs in.
func (s *Snapshot) Review(ctx context.Context) (*weakening.Review, error) {
	if s.Base == "" {
		return &weakening.Review{}, nil
	}
	was, err := s.baseConfig()
	if err != nil {
		return nil, err
	}
	review, err := weakening.Against(ctx, s.Project.Repo, was, s.Config)
	isBase := s.Base == s.Tree.Head.Commit && s.Tree.IsClean()
	if err != nil {
		return review, err
	}
	if isBase || !s.Config.HasEach() {
		return review, nil
	}
	lost, err := s.lostSteps(ctx)
	for _, name := range lost {
		review.GateChanges = append(review.GateChanges, receipt.GateChange{Name: name, Change: "removed"})
	}
	return review, err
}

// lostSteps lists the base's steps that are gone though their job is not, as when
// a package was taken out of the workspace, or lost its `if_exists` file.
func (s *Snapshot) lostSteps(ctx context.Context) (lost []string, err error) {
	// Another release may find other packages in the same commit.
	stamps := []digests.Stamp{digests.StampOf([]byte(suite.Version() + string(s.Base)))}
	steps := digests.RememberIf(s.Digests, "steps of the base of "+s.Project.Repo.Admin.Worktree, stamps, func() (steps []config.JobID, _ bool) {
		steps, err = s.stepsOfBase(ctx)
		return steps, steps != nil // A failure gives none.
	})
	kept := map[config.JobID]bool{}
	for _, job := range slices.Concat(s.Config.Jobs, s.Config.Definitions()) {
		kept[job.ID] = true
	}
	for _, step := range steps {
		if !kept[step] && kept[config.JobID{Name: step.Name}] {
			lost = append(lost, step.String())
		}
	}
	return lost, err
}

func (s *Snapshot) stepsOfBase(ctx context.Context) (steps []config.JobID, err error) {
	was, err := s.baseConfig()
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.OfCommit(ctx, s.Project.Repo, git.Head{Commit: s.Base})
	if err != nil {
		return nil, err
	}
	// A base that is broken has no steps to lose, and must not stop its repair.
	base, _ := config.Parse(was.Source)
	if base, _ = s.Project.ExpandCommit(ctx, base, tree); base == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, job := range base.Jobs {
		steps = append(steps, job.ID)
	}
	return steps, nil
}
