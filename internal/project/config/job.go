package config

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Stage is when a job runs.
type Stage string

// The stages, in order. Check, test and standards run as one group.
const (
	Fix       Stage = "fix"
	Build     Stage = "build"
	Check     Stage = "check"
	Test      Stage = "test"
	Standards Stage = "standards"
)

// Compare orders stages as they run.
func (s Stage) Compare(other Stage) int {
	order := []Stage{Fix, Build, Check, Test, Standards}
	return slices.Index(order, s) - slices.Index(order, other)
}

// Smoke names the job that starts first among the tests.
const Smoke = "smoke"

// knownJobs need not state their stage.
var knownJobs = map[string]Stage{
	"format": Fix, "build": Build, "lint": Check, "typecheck": Check, "test": Test, Smoke: Test,
}

// A Kind is the table that a job comes from.
type Kind string

// The kinds.
const (
	PlainJob    Kind = "jobs"
	Generator   Kind = "generated"
	ScopeGate   Kind = "scopes"
	StandardJob Kind = "standards"
)

// StepName is the whole name of the job that the kind's table calls name.
func (k Kind) StepName(name string) string {
	if k == PlainJob {
		return name
	}
	return string(k) + "." + name
}

// A JobID tells the steps of a gate apart.
type JobID struct {
	// Package is the folder of the workspace member that the job is for. It is
	// empty for a job of the whole project.
	Package string
	// Name is the definition's: bare for a plain job, and otherwise like "scopes.web".
	Name string
}

// String is the step's name, such as "test" or "test@packages/core".
func (id JobID) String() string {
	if id.Package == "" {
		return id.Name
	}
	return id.Name + "@" + id.Package
}

// A Job is one step of the gate. A nil list is a key that was not given.
type Job struct {
	ID      JobID
	Kind    Kind
	Stage   Stage
	Run     []string
	Dir     string
	Env     []Variable
	Timeout time.Duration
	// Needs holds the names of definitions or steps, and "^NAME".
	Needs []string

	// Each, IfExists and IfScript choose the packages that Expand makes a step for. Such
	// a step has Packages in their place.
	Each, IfExists []string
	IfScript       string
	Packages       *Packages

	// Files select what takes the place of {files}. PerFile says that the verdict
	// on each depends only on it and on Inputs.
	Files   []string
	PerFile bool

	// AtCommit is false for a job that the commit hook leaves out.
	AtCommit bool

	// Report selects the JUnit XML and SARIF files that the job writes.
	Report  []string
	Retries int

	Inputs      []string
	Environment []string
	Toolchain   []string
	Artifacts   []string
	Outputs     []string
	Cache       Cache
	// Share lets its passes go to the team, and come from it. Portable keeps the platform and tools out of its key.
	Share, Portable bool
	// Observe is false for a job that is never watched.
	Observe bool

	// Paths are a scope's, or what a generator writes.
	Paths    []string
	Standard *Standard
}

// Name is the step's name.
func (j *Job) Name() string { return j.ID.String() }

// ShortName is the name within the job's own table.
func (j *Job) ShortName() string { return strings.TrimPrefix(j.Name(), j.Kind.StepName("")) }

// Producer names the job whose output a standard reads, or is "".
func (j *Job) Producer() string {
	if j.Standard == nil {
		return ""
	}
	return j.Standard.Producer
}

// Assignments gives the job's own variables as NAME=value.
func (j *Job) Assignments() []string { return Assignments(j.Env) }

// Assignments spells variables as NAME=value.
func Assignments(variables []Variable) []string {
	assignments := make([]string, len(variables))
	for i, variable := range variables {
		assignments[i] = variable.Name + "=" + variable.Value
	}
	return assignments
}

// Writes returns the lists of patterns in which the job names the files that it makes.
func (j *Job) Writes() [][]string {
	lists := [][]string{j.Artifacts, j.Outputs, j.Report}
	if j.Kind == Generator {
		lists = append(lists, j.Paths)
	}
	return slices.DeleteFunc(lists, func(list []string) bool { return len(list) == 0 })
}

// Cache says when a job's pass may be replayed. The zero value is whenever its key is the same.
type Cache struct {
	Never bool
	// Always says that the config has `cache = true`, so that not even the use of a server ends a pass.
	Always bool
	// PerCommit puts the commit in the key.
	PerCommit bool
	// For is how long a pass lasts, if it is not zero.
	For time.Duration
}

// Allows reports whether a pass that was made at one time still counts, for a
// verdict that was asked for at another.
func (c Cache) Allows(made, asked time.Time) bool {
	if !c.Never && c.For == 0 {
		return true
	}
	// A pass from the future was made under a clock that has been set back since.
	return !made.Before(asked.Add(-c.For)) && !made.After(time.Now())
}

func (c Cache) String() string {
	switch {
	case c.For > 0:
		return strconv.Quote(c.For.String())
	case c.PerCommit:
		return `"commit"`
	}
	return strconv.FormatBool(!c.Never)
}

// A Direction is the way in which a standard improves.
type Direction string

// Up makes the limit a floor, and Down a ceiling.
const (
	Up   Direction = "up"
	Down Direction = "down"
)

// Bound is what a limit in this direction is called.
func (d Direction) Bound() string {
	if d == Down {
		return "ceiling"
	}
	return "floor"
}

// Better reports whether a is strictly better than b.
func (d Direction) Better(a, b float64) bool {
	if d == Down {
		return a < b
	}
	return a > b
}

// A Standard is a number that may only get better.
type Standard struct {
	Direction Direction
	Limit     float64
	Margin    float64
	// OnDemand leaves the standard out of the gate, to `git discern standards`.
	OnDemand bool
	Measure
}

// IsOnDemand reports whether the job is a standard that the gate leaves out.
func (j *Job) IsOnDemand() bool { return j.Standard != nil && j.Standard.OnDemand }

// A Measure is how a standard's number is arrived at.
type Measure struct {
	Metric string
	// Producer is the step name of the job whose output is read.
	Producer string
	Extract  []string
	Artifact string
	Per      Per
	Scale    float64
}

// Per is a divisor: another metric, or a count over files.
type Per struct {
	Metric string
	Unit   Unit
	Paths  []string
}

// A Unit is what Per counts.
type Unit string

// The units.
const (
	Files Unit = "files"
	Lines Unit = "lines"
	Words Unit = "words"
	Bytes Unit = "bytes"
)
