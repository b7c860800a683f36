package detect

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

type stackDetector struct {
	name string
	jobs func(t Tree, earlier []Job) []Job
}

func stackJobs() []stackDetector {
	return []stackDetector{
		{Go, goJobs}, {Node, nodeJobs}, {Rust, cargoJobs}, {Python, pythonJobs}, {JVM, jvmJobs}, {Ruby, rubyJobs},
		{PHP, phpJobs}, {Dotnet, dotnetJobs}, {"cmake", cmakeJobs}, {Make, makeJobs},
	}
}

// Jobs proposes the gate for a project that has no config. That has no command
// to install a nested project's packages, so such a project is left out.
func Jobs(t Tree) []Job {
	return t.Once(slices.DeleteFunc(t.proposals(), func(job Job) bool { return t.installFor(job) != nil }))
}

// ForConfig proposes the jobs of a config that someone will read. Once may then be given more.
func ForConfig(t Tree) []Job { return t.Once(t.proposals()) }

// proposals has every job that a stack, a nested project or CI offers. Where two have one name,
// the second gets a suffix.
func (t Tree) proposals() (jobs []Job) {
	for _, stack := range stackJobs() {
		jobs = Join(jobs, stack.jobs(t, jobs), stack.name)
	}
	jobs = append(jobs, nestedJobs(t, jobs)...)
	jobs = t.withFormatter(append(jobs, ciJobs(t, jobs)...))
	for i := range jobs {
		jobs[i].origin = cmp.Or(jobs[i].origin, byDefault)
		jobs[i] = t.onWorkingTree(jobs[i])
	}
	return jobs
}

// Join appends jobs. One whose name is taken gets the suffix, also where the others need it.
func Join(jobs, more []Job, suffix string) []Job {
	taken, names := slices.Clone(jobs), map[string]string{}
	for _, job := range more {
		free := withFreeName(job, taken, suffix)
		taken = append(taken, free)
		if _, isSeen := names[job.Name]; !isSeen {
			names[job.Name] = free.Name
		}
	}
	for i := len(jobs); i < len(taken); i++ {
		taken[i] = taken[i].withNeedsRenamed(names)
	}
	return taken
}

func withFreeName(job Job, taken []Job, suffix string) Job {
	given := job.Name
	name := text.Label(job.Name, "check")
	job.Name = name
	for n := 1; slices.ContainsFunc(taken, func(other Job) bool { return other.Name == job.Name }); n++ {
		job.wanted, job.Name = cmp.Or(job.wanted, name), text.Label(name+"-"+suffix, name)
		if n > 1 {
			job.Name += "-" + strconv.Itoa(n)
		}
	}
	// A job for each package needs itself in those that it depends on.
	if at := slices.Index(job.Needs, "^"+given); at >= 0 && job.origin == fromCI {
		job.Needs = slices.Replace(slices.Clone(job.Needs), at, at+1, "^"+job.Name)
	}
	return job
}

func (j Job) withNeedsRenamed(names map[string]string) Job {
	rename := func(needs []string) []string {
		needs = slices.Clone(needs)
		for i, need := range needs {
			plain, dir, hasDir := strings.Cut(strings.TrimPrefix(need, "^"), "@")
			needs[i] = need[:len(need)-len(strings.TrimPrefix(need, "^"))] + cmp.Or(names[plain], plain)
			if hasDir {
				needs[i] += "@" + dir
			}
		}
		return needs
	}
	j.Needs, j.After = rename(j.Needs), rename(j.After)
	return j
}

// Renamed gives jobs other names, also where others need them.
func Renamed(jobs []Job, names map[string]string) []Job {
	changed := make([]Job, len(jobs))
	for i, job := range jobs {
		changed[i] = job.withNeedsRenamed(names)
		changed[i].Name = cmp.Or(names[job.Name], job.Name)
	}
	return changed
}

// withWantedNames takes the suffix off each job whose plain name has become free.
func withWantedNames(jobs []Job) []Job {
	taken, names := map[string]bool{"": true}, map[string]string{}
	for _, job := range jobs {
		taken[job.Name] = true
	}
	for _, job := range jobs {
		if !taken[job.wanted] {
			names[job.Name], taken[job.wanted] = job.wanted, true
		}
	}
	return Renamed(jobs, names)
}

// StageIndex orders stages as they run.
func StageIndex(stage string) int { return slices.Index([]string{Fix, Build, Check, Test}, stage) }

// order has the job called then wait for the one called first, unless their stages or other needs rule that out.
func order(jobs []Job, first, then string) {
	index := func(name string) int { return slices.IndexFunc(jobs, func(job Job) bool { return job.Name == name }) }
	if index(first) < 0 || index(then) < 0 {
		return
	}
	before, job := jobs[index(first)], &jobs[index(then)]
	hasDefaultNeeds := job.Needs == nil && !job.PerFile
	waitsForBuilds := hasDefaultNeeds && StageIndex(job.Stage) > StageIndex(Build)
	switch {
	case before.Stage == Fix, StageIndex(before.Stage) > StageIndex(job.Stage):
		return
	case before.Stage == Build && waitsForBuilds, slices.Contains(job.Needs, first):
		return
	}
	needed := reach([]string{first}, func(name string) []string {
		if at := index(strings.TrimPrefix(name, "^")); at >= 0 {
			return jobs[at].Needs
		}
		return nil
	})
	if slices.Contains(needed, then) {
		return
	}
	job.Needs = slices.Clone(job.Needs)
	for _, other := range jobs {
		if waitsForBuilds && other.Stage == Build {
			job.Needs = append(job.Needs, other.Name)
		}
	}
	job.Needs = append(job.Needs, first)
}

// reach lists start, and all that can be reached from it.
func reach(start []string, next func(string) []string) []string {
	reached, seen := slices.Clone(start), map[string]bool{}
	for i := 0; i < len(reached); i++ {
		if name := reached[i]; !seen[name] {
			seen[name], reached = true, append(reached, next(name)...)
		}
	}
	return reached
}

// installFor lists the installs that a job needs beside the root's.
func (t Tree) installFor(job Job) (commands []string) {
	dirs := []string{job.Dir}
	if job.Each != nil && job.Each[0] != eachWorkspace {
		dirs = job.Each
	}
	for _, p := range t.nested() {
		isWithin := func(dir string) bool { return path.Clean(dir) == p.dir || strings.HasPrefix(dir, p.dir+"/") }
		if !slices.ContainsFunc(dirs, isWithin) {
			continue
		}
		for _, install := range Install(t.sub(p.dir).Files) {
			commands = append(commands, "cd "+text.ShellQuote(p.dir)+" && "+install)
		}
	}
	return commands
}

// InstallAll is Install for the root and for the nested projects that have a job.
func InstallAll(t Tree, jobs []Job) []string {
	commands := Install(t.Files)
	for _, job := range jobs {
		for _, command := range t.installFor(job) {
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}
