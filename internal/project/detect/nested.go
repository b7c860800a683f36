package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// A project is the manifest of one stack in a folder below the root.
type project struct{ dir, manifest, stack string }

// The limits of the nested projects that get jobs. The others are named.
const (
	maxProjects     = 20
	maxProjectDepth = 3
)

func stackOfManifest(name string) string {
	switch {
	case isDotnetSolution(name), isDotnetProject(name):
		return Dotnet
	case slices.Contains(gradleFiles, name), name == "pom.xml":
		return JVM
	}
	return map[string]string{
		packageJSON: Node, "go.mod": Go, "Cargo.toml": Rust, pyproject: Python, "setup.py": Python,
		"Gemfile": Ruby, composerJSON: PHP,
	}[name]
}

// projects lists those below the root that are neither samples nor a part of another.
func (t Tree) projects() (all []project) {
	const samples = `testdata fixtures fixture vendor examples example templates template samples sample
		node_modules third party fuzz`
	var manifests []project
	has := map[project]bool{}
	for _, name := range t.Paths() {
		dir, base := path.Split(name)
		if ext := path.Ext(base); isAmong(ext, ".go .js .ts .md .c .h .rs") {
			continue
		}
		p := project{dir: path.Clean(dir), stack: stackOfManifest(base)}
		if p.stack != "" && !has[p] {
			has[p] = true
			manifests = append(manifests, project{p.dir, name, p.stack})
		}
	}
	for _, p := range manifests {
		isSample := hasAny(nameParts(p.dir), samples) || strings.HasPrefix(p.dir, ".")
		if !isSample && !t.isPartOfAnother(p, has) {
			all = append(all, p)
		}
	}
	return all
}

func (t Tree) isPartOfAnother(p project, has map[project]bool) bool {
	kinds := map[string]workspace.Kind{Node: workspace.Node, Go: workspace.Go, Rust: workspace.Cargo, Python: workspace.UV}
	for dir := p.dir; dir != "."; {
		dir = path.Dir(dir)
		if isAmong(path.Base(dir), "test tests __tests__ spec") && p.stack != Dotnet {
			return true
		}
		if !has[project{dir: dir, stack: p.stack}] && dir != "." {
			continue
		}
		// Modules of these stacks are built from the top.
		if isAmong(p.stack, JVM+" "+Dotnet) && has[project{dir: dir, stack: p.stack}] {
			return true
		}
		w := t.sub(dir).workspace()
		if w != nil && w.Is(strings.TrimPrefix(p.dir, dir+"/"), kinds[p.stack]) {
			return true
		}
	}
	return false
}

// nestedJobs gives each nested project the jobs that it would have at the root.
func nestedJobs(t Tree, earlier []Job) (jobs []Job) {
	for i, p := range t.nested() {
		if i >= maxProjects || strings.Count(p.dir, "/") >= maxProjectDepth {
			continue
		}
		sub := t.sub(p.dir)
		at := slices.IndexFunc(stackJobs(), func(s stackDetector) bool { return s.name == p.stack })
		var moved []Job
		for _, job := range sub.withFormatterOf(p.stack, stackJobs()[at].jobs(sub, nil)) {
			// One gofmt at the root has every Go file.
			isGofmt := p.stack == Go && job.PerFile
			if !isGofmt || !t.has("go.mod", "go.work") {
				moved = append(moved, sub.moved(job, p.dir))
			}
		}
		all := Join(slices.Concat(earlier, jobs), suffixed(moved, path.Base(p.dir)), p.stack)
		jobs = all[len(earlier):]
	}
	return jobs
}

func (t Tree) withFormatterOf(stack string, jobs []Job) []Job {
	if stack != Node {
		return jobs
	}
	return t.withFormatter(jobs)
}

// moved makes a job of the project in dir into one of the root.
func (t Tree) moved(job Job, dir string) Job {
	if job.Each != nil {
		dirs := t.packagesOf(job)
		for i := range dirs {
			dirs[i] = path.Join(dir, dirs[i])
		}
		job.Each = eachOf(dirs, false)
		return job
	}
	job.Dir = path.Join(dir, job.Dir)
	job.Files = Within(dir, job.Files)
	return job
}

// Within makes patterns mean from the root what they do from dir.
func Within(dir string, patterns []string) []string {
	if dir == "." {
		return patterns
	}
	moved := slices.Clone(patterns)
	for i, line := range patterns {
		glob, isNegated := strings.CutPrefix(line, "!")
		if !strings.HasPrefix(glob, "/") {
			glob = "/**/" + strings.TrimPrefix(glob, "**/")
		}
		if moved[i] = pattern.Literal(dir) + glob; isNegated {
			moved[i] = "!" + moved[i]
		}
	}
	return moved
}

func suffixed(jobs []Job, suffix string) []Job {
	names := map[string]string{}
	for _, job := range jobs {
		names[job.Name] = job.Name + "-" + suffix
	}
	jobs = Renamed(jobs, names)
	for i := range jobs {
		jobs[i].wanted = ""
	}
	return jobs
}
