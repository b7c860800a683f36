package audit

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// A step is a job that ran, held to what a machine that cannot watch it goes by.
type step struct {
	gate.Watched
	node     *graph.Node
	checkout *view.Checkout
	// covering has the job, and all those that it needs.
	covering []*graph.Node
	report   *Job
}

func newStep(watched gate.Watched) *step {
	s := &step{Watched: watched, node: watched.Job.Node(), checkout: watched.Job.Checkout()}
	s.covering = []*graph.Node{s.node}
	for i := 0; i < len(s.covering); i++ {
		for _, need := range infer.CountedNeeds(s.covering[i]) {
			if !slices.Contains(s.covering, need) {
				s.covering = append(s.covering, need)
			}
		}
	}
	job := s.node.Job
	s.report = &Job{Name: job.Name(), Table: tableOf(job), Unseen: s.unseen(), Uncovered: []string{}, Add: []string{}}
	// Nothing can be wrong about a job that is never replayed.
	if !job.Cache.Never {
		s.report.Findings = slices.Concat(s.findTracked(), s.findIgnored(), s.findPrograms(), s.findCheckouts())
	}
	s.report.Findings = result.List(s.report.Findings)
	for _, finding := range s.report.Findings {
		s.report.Uncovered = append(s.report.Uncovered, finding.Path)
	}
	return s
}

func (s *step) unseen() []string {
	why := []string{}
	if s.Result.Unobserved != "" {
		why = append(why, s.Result.Unobserved)
	}
	if !s.Result.Outcome.Passed() {
		why = append(why, "it did not pass, so it may have stopped early")
	}
	return why
}

// uncovered picks the sorted paths that are inputs neither of the job nor of one that it needs.
func (s *step) uncovered(paths []string) []string {
	paths = slices.Clone(paths)
	for _, node := range s.covering {
		covered := s.checkout.Infer.Among(node, paths)
		for _, file := range s.checkout.Infer.Job(node).Invocation.Handed {
			covered = append(covered, file.Path)
		}
		slices.Sort(covered)
		paths = slices.DeleteFunc(paths, func(name string) bool { return has(covered, name) })
	}
	return paths
}

func has(sortedPaths []string, name string) bool {
	_, found := slices.BinarySearch(sortedPaths, name)
	return found
}

func (s *step) findTracked() (found []Finding) {
	tree := s.checkout.Tree
	var read []string
	for f := range s.Result.Facts.Of(fact.File) {
		if _, isTracked := tree.Find(f.Name); isTracked {
			read = append(read, f.Name)
		}
	}
	for _, name := range s.uncovered(s.withoutDiscovery(read)) {
		found = append(found, Finding{Kind: Tracked, Path: name})
	}
	// A job that sets out to list a folder, and reads nothing of it, goes by the names in it.
	for f := range s.Result.Facts.Of(fact.Listing) {
		if _, isOnAWalk := s.Result.Facts.Find(fact.Listing, path.Dir(f.Name)); isOnAWalk {
			continue
		}
		var below []string
		for _, file := range tree.Below(f.Name + "/") {
			below = append(below, file.Path)
		}
		if below == nil || slices.ContainsFunc(below, func(name string) bool { return has(read, name) }) {
			continue
		}
		if len(s.uncovered(below)) == len(below) {
			found = append(found, Finding{Kind: Tracked, Path: f.Name + "/"})
		}
	}
	return found
}

// withoutDiscovery drops the manifests of other packages if the job read those of
// all: a package manager does that only to learn what the workspace holds.
func (s *step) withoutDiscovery(read []string) []string {
	job := s.node.Job
	if job.Packages == nil || len(job.Packages.Workspace.Members) < 2 {
		return read
	}
	kept := slices.Clone(read)
	for _, name := range []string{"package.json", "Cargo.toml", "pyproject.toml"} {
		var others []string
		for _, dir := range job.Packages.Workspace.Dirs() {
			_, isThere := s.checkout.Tree.Find(path.Join(dir, name))
			if isThere && !slices.Contains([]string{job.ID.Package, "."}, dir) {
				others = append(others, path.Join(dir, name))
			}
		}
		if !slices.ContainsFunc(others, func(other string) bool { return !has(read, other) }) {
			kept = slices.DeleteFunc(kept, func(name string) bool { return slices.Contains(others, name) })
		}
	}
	return kept
}

// findIgnored goes by the trace, since the facts leave out what gate.unread names.
func (s *step) findIgnored() (found []Finding) {
	if s.Trace == nil {
		return nil
	}
	c, counted := s.checkout, s.Job.IgnoredFiles()
	var named []string
	for _, node := range s.covering {
		named = append(named, node.Job.Toolchain...)
	}
	isNamed, ignorer := pattern.Compile(named).Matches, c.Tree.Ignorer()
	for _, absolute := range slices.Sorted(maps.Keys(s.Trace.Paths)) {
		access := s.Trace.Paths[absolute]
		name, isInside := strings.CutPrefix(absolute, c.Disk.Root+"/")
		switch {
		case !isInside, !c.Disk.Stamp(name).IsFile():
		case access.Use&(trace.Read|trace.Executed) == 0:
		case isNamed(name), !ignorer.Ignores(name, false):
		case c.Disk.Classes.Of(name, false) != wellknown.Ordinary:
		default:
			found = append(found, s.judgeIgnored(name, counted)...)
		}
	}
	return found
}

func (s *step) judgeIgnored(name string, counted fact.Set) []Finding {
	maker := s.checkout.Generated.Maker(name)
	if _, counts := counted.Find(fact.File, name); counts {
		return nil
	}
	if slices.ContainsFunc(s.covering, func(node *graph.Node) bool { return node.Job.Name() == maker }) {
		return nil
	}
	if maker == outputs.Unwatched {
		maker = ""
	}
	return []Finding{{Kind: Ignored, Path: name, MadeBy: maker}}
}

func (s *step) findCheckouts() (found []Finding) {
	for _, name := range s.InOtherCheckout {
		if !s.isInToolchain(name) {
			found = append(found, Finding{Kind: Checkout, Path: name})
		}
	}
	return found
}

// isInToolchain reports whether `toolchain` names a path outside the worktree.
func (s *step) isInToolchain(name string) bool {
	home := s.Job.Invocation.Inherited.Get("HOME")
	for _, node := range s.covering {
		for _, named := range s.checkout.Infer.Toolchain().OutsidePaths(node.Job.Toolchain, home) {
			if paths.Within(name, named) || paths.Within(name, paths.Real(named)) {
				return true
			}
		}
	}
	return false
}
