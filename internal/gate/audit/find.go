package audit

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// An auditor holds the traces of a run to its plan.
type auditor struct {
	*observer
	snapshot *plan.Snapshot
	tree     *snapshot.Tree
	root     string
	// steps has the jobs that ran, in the plan's order.
	steps []*step
	// local has the ignored files that nothing accounts for, gate.unread aside.
	local map[string]bool
}

type step struct {
	*plan.Node
	*reading
	// keyed has the job, and all whose keys are part of its own.
	keyed []*plan.Node
	// tracked has the files of the tree that it read, sorted.
	tracked []string
	report  *Job
}

func newAuditor(o *observer, outcomes []result.Step) *auditor {
	s := o.plan.Snapshot
	a := &auditor{observer: o, snapshot: s, tree: s.Tree, root: resolved(s.Project.Repo.Root), local: map[string]bool{}}
	a.checkouts = append(a.checkouts, a.root)
	// The audit is what shows gate.unread to be wrong.
	doubted := *s.Config
	doubted.Gate.Unread = nil
	for _, file := range local.In(s.Project.Repo, &doubted, s.Tree.Ignored, s.Digests).List() {
		a.local[file.Path] = true
	}
	passed := map[string]bool{}
	for _, outcome := range outcomes {
		passed[outcome.Name] = outcome.Outcome.Passed()
	}
	for _, node := range o.plan.Nodes {
		seen, ran := o.traces[node.Job.ID]
		if !ran || node.MeasureOnly {
			continue
		}
		each := &step{Node: node, reading: a.read(seen), keyed: withDependencies(node)}
		if !passed[node.Job.Name()] {
			each.unseen = append(each.unseen, "it did not pass, so it may have stopped early")
		}
		a.forgetDiscovery(each)
		each.tracked = a.inTree(each.files)
		a.steps = append(a.steps, each)
	}
	return a
}

// forgetDiscovery drops the manifests of other packages if the job read those of
// all: a package manager does that only to learn what the workspace holds.
func (a *auditor) forgetDiscovery(s *step) {
	if s.Job.Packages == nil || len(s.Job.Packages.Workspace.Members) < 2 {
		return
	}
	for _, name := range []string{"package.json", "Cargo.toml", "pyproject.toml"} {
		var others []string
		isWhole := true
		for _, dir := range s.Job.Packages.Workspace.Dirs() {
			if _, found := a.tree.Find(path.Join(dir, name)); found && dir != s.Job.ID.Package && dir != "." {
				others, isWhole = append(others, path.Join(dir, name)), isWhole && s.files[path.Join(dir, name)]
			}
		}
		for _, other := range others {
			s.files[other] = s.files[other] && !isWhole
		}
	}
}

func withDependencies(node *plan.Node) []*plan.Node {
	all, isListed := []*plan.Node{node}, map[*plan.Node]bool{}
	for i := 0; i < len(all); i++ {
		for _, dep := range all[i].Deps {
			if !isListed[dep] {
				all, isListed[dep] = append(all, dep), true
			}
		}
	}
	return all
}

// inTree picks the tree's files, and those of its submodules.
func (a *auditor) inTree(names map[string]bool) []string {
	return slices.DeleteFunc(sorted(names), func(name string) bool {
		_, found := a.tree.Find(name)
		return !found && (a.submoduleOf(name) == "" || a.tree.IsIgnored(name) || !a.isFile(name))
	})
}

func (a *auditor) submoduleOf(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, found := a.tree.Find(dir); found {
			return dir
		}
	}
	return ""
}

func (a *auditor) isFile(name string) bool { return digests.Lstat(path.Join(a.root, name)).IsFile() }

func (a *auditor) findAll() (jobs []*Job) {
	for _, s := range a.steps {
		s.report = &Job{Name: s.Job.Name(), Table: tableOf(s.Job), Unseen: result.List(s.unseen), Uncovered: []string{}, Add: []string{}}
		// A job that is never replayed needs no key.
		if !s.Job.Cache.Never {
			s.report.Findings = slices.Concat(a.findTracked(s), a.findIgnored(s), a.findPrograms(s), a.findCheckouts(s))
		}
		for _, finding := range s.report.Findings {
			s.report.Uncovered = append(s.report.Uncovered, finding.Path)
		}
		s.report.Findings = result.List(s.report.Findings)
		jobs = append(jobs, s.report)
	}
	for _, steps := range a.byDefinition() {
		lines := a.linesToAdd(steps)
		for _, s := range steps {
			if len(s.report.Findings) > 0 {
				s.report.Add = lines
			}
		}
	}
	return result.List(jobs)
}

// byDefinition puts the steps of a job for each package together.
func (a *auditor) byDefinition() (groups [][]*step) {
	place := map[string]int{}
	for _, s := range a.steps {
		if _, known := place[s.Job.ID.Name]; !known {
			place[s.Job.ID.Name], groups = len(groups), append(groups, nil)
		}
		groups[place[s.Job.ID.Name]] = append(groups[place[s.Job.ID.Name]], s)
	}
	return groups
}

// uncovered picks the paths, which are sorted, that none of the nodes' keys covers.
func (a *auditor) uncovered(nodes []*plan.Node, paths []string) []string {
	paths = slices.Clone(paths)
	for _, node := range nodes {
		covered := a.snapshot.Covered(node.Job, paths, node.OtherPackages)
		for _, file := range node.Invocation.Handed {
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

func (a *auditor) findTracked(s *step) (found []Finding) {
	for _, name := range a.uncovered(s.keyed, s.tracked) {
		found = append(found, Finding{Kind: Tracked, Path: name})
	}
	// A job that lists a folder and reads nothing of it goes by the names in it.
	for _, dir := range sorted(s.folders) {
		var below []string
		for _, file := range a.tree.Below(dir + "/") {
			below = append(below, file.Path)
		}
		isRead := slices.ContainsFunc(below, func(name string) bool { return s.files[name] })
		if below != nil && !isRead && len(a.uncovered(s.keyed, below)) == len(below) {
			found = append(found, Finding{Kind: Tracked, Path: dir + "/"})
		}
	}
	return found
}

func (a *auditor) findIgnored(s *step) (found []Finding) {
	var named []string
	for _, node := range s.keyed {
		named = append(named, node.Job.Toolchain...)
		for _, entry := range a.snapshot.Local.NamedBy(node.Job.Inputs) {
			named = append(named, pattern.Literal(entry))
		}
	}
	isNamed, ignorer := pattern.Compile(named).Matches, a.tree.Ignorer()
	for _, name := range sorted(s.files) {
		if name == "." || isNamed(name) || !ignorer.Ignores(name, false) || !a.isFile(name) {
			continue
		}
		switch makers := a.makersOf(name); {
		case slices.ContainsFunc(makers, func(maker *step) bool { return a.standsFor(s, maker) }):
		case makers != nil:
			found = append(found, Finding{Kind: Ignored, Path: name, MadeBy: makers[0].Job.Name()})
		case a.local[name]:
			found = append(found, Finding{Kind: Ignored, Path: name})
		}
	}
	return found
}

// makersOf lists the jobs that declare an ignored file or, unless it lies in a cache, wrote it.
func (a *auditor) makersOf(name string) (makers []*step) {
	isCache := isWellKnown(a.root, name)
	for _, job := range a.snapshot.Config.Jobs {
		if set := a.snapshot.Outputs(job); set != nil && set.Holds(name) {
			at := slices.IndexFunc(a.steps, func(s *step) bool { return s.Job.ID == job.ID })
			if at < 0 {
				return []*step{{Node: &plan.Node{Job: job}}}
			}
			return a.steps[at : at+1]
		}
	}
	for _, s := range a.steps {
		for at := name; at != "." && !isCache; at = path.Dir(at) { // A whole folder may have been renamed.
			if s.written[at] {
				makers = append(makers, s)
				break
			}
		}
	}
	return makers
}

func isWellKnown(root, name string) bool {
	for at, isDir := name, false; at != "."; at, isDir = path.Dir(at), true {
		if detect.IsWellKnown(root, at, isDir) {
			return true
		}
	}
	return false
}

// standsFor reports whether a step's key stands for what another makes. Every
// job comes after the generators, so covering what one reads is as good as needing it.
func (a *auditor) standsFor(s, maker *step) bool {
	if slices.Contains(s.keyed, maker.Node) {
		return true
	}
	return maker.Job.Kind == config.Generator && len(a.uncovered(s.keyed, maker.tracked)) == 0
}

// findCheckouts leaves out the installs of a checkout that this one lies in, which keys do cover.
func (a *auditor) findCheckouts(s *step) (found []Finding) {
	for _, name := range sorted(s.elsewhere) {
		checkout := a.checkoutOf(name)
		isAbove := paths.Within(a.root, checkout) && name != checkout && isWellKnown(checkout, strings.TrimPrefix(name, checkout+"/"))
		if digests.Lstat(name).IsFile() && !isAbove && !a.isInToolchain(s, name) {
			found = append(found, Finding{Kind: Checkout, Path: name})
		}
	}
	return found
}
