package detect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// The stages, as a config spells them.
const (
	Fix   = "fix"
	Build = "build"
	Check = "check"
	Test  = "test"
)

// A Job is a proposal for an entry of [jobs]. Its fields are that entry's keys;
// a list that is nil is left out.
type Job struct {
	Name, Stage, Run string
	Dir              string
	Env              map[string]string
	Each, IfExists   []string
	Needs            []string
	Files            []string
	PerFile          bool
	Inputs, Outputs  []string
	Environment      []string
	NoCache          bool

	// Script is the package script that it runs, at the root or in each package.
	Script string
}

// Jobs proposes the gate for a project. Where two stacks offer a job of one
// name, the second gets the stack's name as a suffix.
func Jobs(t Tree) (jobs []Job) {
	for _, stack := range []struct {
		name string
		jobs func(t Tree, earlier []Job) []Job
	}{{Go, goJobs}, {Node, nodeJobs}, {Rust, cargoJobs}, {Python, pythonJobs}, {"cmake", cmakeJobs}, {Make, makeJobs}} {
		jobs = Join(jobs, stack.jobs(t, jobs), stack.name)
	}
	return jobs
}

// Join appends jobs. One whose name is taken gets the suffix, also where the others need it.
func Join(jobs, more []Job, suffix string) []Job {
	first, renamed := len(jobs), map[string]string{}
	jobs = slices.Clone(jobs)
	for _, job := range more {
		name := job.Name
		for n := 1; slices.ContainsFunc(jobs, func(other Job) bool { return other.Name == job.Name }); n++ {
			if job.Name = name + "-" + suffix; n > 1 {
				job.Name += "-" + strconv.Itoa(n)
			}
		}
		if _, seen := renamed[name]; !seen {
			renamed[name], renamed["^"+name] = job.Name, "^"+job.Name
		}
		jobs = append(jobs, job)
	}
	for i := first; i < len(jobs); i++ {
		jobs[i].Needs = slices.Clone(jobs[i].Needs)
		for n, need := range jobs[i].Needs {
			jobs[i].Needs[n] = cmp.Or(renamed[need], need)
		}
	}
	return jobs
}

// TOML writes jobs as the [jobs] table of a config. Those with many keys follow it as tables.
func TOML(jobs []Job) string {
	out := "[jobs]\n"
	var long []Job
	for _, job := range jobs {
		switch keys := job.keys(); {
		case len(keys) == 1:
			out += job.Name + " = " + text.TOMLString(job.Run) + "\n"
		case len(keys) == 2 && !job.knowsStage():
			out += job.Name + " = { " + strings.Join(keys, ", ") + " }\n"
		default:
			long = append(long, job)
		}
	}
	if len(long) > 0 && len(long) == len(jobs) {
		return Tables(long)[1:]
	}
	return out + Tables(long)
}

// Tables writes each job as a table of its own, after a blank line.
func Tables(jobs []Job) string {
	var out strings.Builder
	for _, job := range jobs {
		fmt.Fprintf(&out, "\n[jobs.%s]\n%s\n", job.Name, strings.Join(job.keys(), "\n"))
	}
	return out.String()
}

func (j Job) knowsStage() bool {
	return map[string]string{"format": Fix, "build": Build, "lint": Check, "typecheck": Check, "test": Test}[j.Name] == j.Stage
}

func (j Job) keys() (keys []string) {
	add := func(isSet bool, key, value string) {
		if isSet {
			keys = append(keys, key+" = "+value)
		}
	}
	list := func(key string, values []string) { add(values != nil, key, text.TOMLList(values)) }
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		variables = append(variables, text.TOMLString(name)+" = "+text.TOMLString(j.Env[name]))
	}
	add(!j.knowsStage(), "stage", text.TOMLString(j.Stage))
	add(len(j.Each) > 0, "each", text.TOMLValue(j.Each))
	add(len(j.IfExists) > 0, "if_exists", text.TOMLValue(j.IfExists))
	add(j.Dir != "", "dir", text.TOMLString(j.Dir))
	list("files", j.Files)
	add(true, "run", text.TOMLString(j.Run))
	add(j.PerFile, "per_file", "true")
	add(variables != nil, "env", "{ "+strings.Join(variables, ", ")+" }")
	list("needs", j.Needs)
	list("inputs", j.Inputs)
	list("outputs", j.Outputs)
	list("environment", j.Environment)
	add(j.NoCache, "cache", "false")
	return keys
}
