package config

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
)

// EachWorkspace is the value of `each` that stands for the workspace's members.
const EachWorkspace = "workspace"

// Upstream begins a need that is for the packages which a package depends on.
const Upstream = "^"

// fromRoot begins a pattern of a job for each package that is not from its folder.
const fromRoot = "//"

func (j *Job) eachKey() field {
	return field{"each", `Run in each package: "workspace", or patterns of folders such as "services/*".`,
		list(&j.Each, "a pattern", func(d *decoder, n *node) string { return d.interpolate(n.text) })}
}

func (j *Job) ifExistsKey() field {
	return field{"if_exists", "With each, skip the packages that have no such file.", patterns(&j.IfExists)}
}

func (j *Job) ifScriptKey() field {
	return field{"if_script", "With each, skip the packages whose package.json has no such script.", str(&j.IfScript)}
}

// isForEachPackage reports whether n lies in the table of such a job.
func isForEachPackage(n *node) bool {
	for ; n.parent != nil; n = n.parent {
		if n.isTable() && n.byKey["each"] != nil {
			return true
		}
	}
	return false
}

func (d *decoder) checkEach(job *Job, n *node) {
	switch {
	case job.Each != nil && len(job.Each) == 0:
		d.add(n.find("each").start, `%s.each: expected "workspace" or patterns of folders, found an empty list`, n.path())
	case job.Each == nil && job.IfExists != nil:
		d.add(n.find("if_exists").keyAt, `%s: if_exists chooses among packages, so it needs "each"`, n.path())
	case job.Each == nil && job.IfScript != "":
		d.add(n.find("if_script").keyAt, `%s: if_script chooses among packages, so it needs "each"`, n.path())
	}
}

// linkPackages checks a need or producer of the forms "^build" and "build@packages/core",
// which stays as it is written. It returns the definition, or nil for any other form.
func (d *decoder) linkPackages(job *Job, n *node, name string, byName map[string]*Job) (target *Job, step string) {
	plain, isUpstream := strings.CutPrefix(name, Upstream)
	plain, dir, hasDir := strings.Cut(plain, "@")
	if target = byName[plain]; target == nil {
		target = byName[strings.TrimPrefix(plain, "jobs.")]
	}
	switch {
	case target == nil || isUpstream == hasDir:
		return nil, ""
	case target.Each == nil:
		d.add(n.start, `%s: %q is for packages, but %s has no "each"`, n.path(), name, target.Name())
	case isUpstream && (job.Each == nil || n.key != "needs"):
		d.add(n.start, `%s: only a job with "each" can need %q; for every package's, write %q`, n.path(), name, plain)
	case isUpstream:
		return target, Upstream + target.Name()
	}
	return target, JobID{Package: path.Clean(dir), Name: target.Name()}.String()
}

// inPackage is the definition's step for one package.
func (j *Job) inPackage(dir string, packages *Packages) *Job {
	step := *j
	step.ID.Package, step.Dir, step.Packages = dir, path.Join(dir, j.Dir), packages
	step.Each, step.IfExists, step.IfScript = nil, nil, ""
	for _, list := range step.patternLists() {
		*list = patternsFrom(dir, *list)
	}
	return &step
}

// PatternStart words where the job's patterns are written from.
func (j *Job) PatternStart() string {
	if j.Packages != nil {
		return "the package's folder, or after " + fromRoot + " from the worktree's root"
	}
	return "the worktree's root"
}

// patternLists are the keys that a step takes from its package's folder.
func (j *Job) patternLists() []*[]string {
	return []*[]string{&j.Inputs, &j.Toolchain, &j.Artifacts, &j.Outputs, &j.Paths, &j.Files, &j.Report}
}

// patternsFrom makes patterns mean from the root what they would in dir's own .gitignore.
func patternsFrom(dir string, patterns []string) []string {
	moved := slices.Clone(patterns)
	for i, line := range patterns {
		glob, isNegated := strings.CutPrefix(line, "!")
		folder := dir
		for ; strings.HasPrefix(glob, "../") && folder != "."; folder = path.Dir(folder) {
			if glob = glob[len("../"):]; !strings.HasPrefix(glob, "../") {
				glob = "/" + glob
			}
		}
		switch {
		case strings.HasPrefix(glob, fromRoot):
			glob = glob[1:]
		case folder == "." || strings.HasPrefix(glob, "#"):
		case strings.Contains(strings.TrimSuffix(glob, "/"), "/"):
			glob = pattern.Literal(folder) + "/" + strings.TrimPrefix(glob, "/")
		default:
			glob = pattern.Literal(folder) + "/**/" + glob
		}
		if moved[i] = glob; isNegated {
			moved[i] = "!" + glob
		}
	}
	return moved
}
