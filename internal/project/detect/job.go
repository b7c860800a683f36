package detect

import (
	"fmt"
	"maps"
	"slices"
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

// eachWorkspace is the value of `each` that stands for the workspace's members.
const eachWorkspace = "workspace"

// IgnoreCase begins a pattern in which the case of letters makes no difference.
const IgnoreCase = ":(icase)"

// A Job is a proposal for an entry of [jobs]. Its first fields are that entry's keys;
// a list that is nil is left out.
type Job struct {
	Name, Stage, Run        string
	Dir                     string
	Env                     map[string]string
	Each, IfExists          []string
	IfScript                string
	Needs                   []string
	Files                   []string
	PerFile                 bool
	Inputs, Outputs, Report []string
	Environment, Toolchain  []string
	Timeout                 string
	NoCache, NotAtCommit    bool

	// Script is the package script that it runs, at the root or in each package.
	Script string
	// Source is the file that it was imported from.
	Source string
	// After names the jobs that ran before it where it came from. Once makes needs of them.
	After []string

	origin origin
	isKept bool
	// wanted is the name that it would have, were that free.
	wanted string
}

// IsGiven reports whether the job is a config's own or an imported one, and so not a guess.
func (j Job) IsGiven() bool { return j.origin == 0 || j.origin == given }

// Keep spares a detected job from being dropped or trimmed.
func (j *Job) Keep() { j.isKept = true }

// TOML writes jobs as the [jobs] table of a config. Those with many keys follow it as tables.
func TOML(jobs []Job) string {
	out := "[jobs]\n"
	var long []Job
	for _, job := range jobs {
		switch keys := job.keys(); {
		case len(keys) == 1:
			out += job.Name + " = " + text.TOMLString(job.Run) + "\n"
		case len(keys) == 2 && len(keys[0]+keys[1]) < 80:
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
	add(j.IfScript != "", "if_script", text.TOMLString(j.IfScript))
	add(j.Dir != "", "dir", text.TOMLString(j.Dir))
	list("files", j.Files)
	add(true, "run", text.TOMLString(j.Run))
	add(j.PerFile, "per_file", "true")
	add(variables != nil, "env", "{ "+strings.Join(variables, ", ")+" }")
	list("needs", j.Needs)
	list("inputs", j.Inputs)
	list("outputs", j.Outputs)
	list("environment", j.Environment)
	list("toolchain", j.Toolchain)
	add(j.Report != nil, "report", text.TOMLValue(j.Report))
	add(j.Timeout != "", "timeout", text.TOMLString(j.Timeout))
	add(j.NotAtCommit, "at_commit", "false")
	add(j.NoCache, "cache", "false")
	return keys
}
