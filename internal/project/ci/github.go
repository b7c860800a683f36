package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/project/document"
)

type workflow struct {
	Name     string
	On, Jobs yaml.Node
	Env      variables
	Defaults runDefaults
}

type runDefaults struct{ Run runSettings }

type runSettings struct {
	Shell string
	Dir   string `yaml:"working-directory"`
}

type githubJob struct {
	Name, Uses, If        string
	With, Env             variables
	Defaults              runDefaults
	Strategy              yaml.Node
	Environment, Services yaml.Node
	RunsOn                yaml.Node `yaml:"runs-on"`
	MayFail               string    `yaml:"continue-on-error"`
	Steps                 []githubStep
}

type githubStep struct {
	Run, Uses, If string
	With, Env     variables
	MayFail       string `yaml:"continue-on-error"`
	runSettings   `yaml:",inline"`
}

// variables is a table of texts. One that is computed as a whole reads as empty.
type variables map[string]string

func (v *variables) UnmarshalYAML(node *yaml.Node) error {
	*v = variables{}
	for name, entry := range document.Pairs(node) {
		// GitLab also takes a table that describes the value.
		(*v)[name] = cmp.Or(document.Find(entry, "value").Value, entry.Value)
	}
	return nil
}

// A place is where a step stands: all that it takes from its job and from what called that.
type place struct {
	scope
	step     Step
	defaults runSettings
	purpose  purpose
	depth    int
}

func (r *reader) readWorkflow(name string) error {
	var w workflow
	if err := r.decode(name, &w); err != nil {
		return err
	}
	return r.readJobs(name, w, place{purpose: purposeOfTriggers(&w.On)})
}

// purposeOfTriggers is other for a workflow that only a tag, a schedule, a person or another workflow starts.
func purposeOfTriggers(on *yaml.Node) purpose {
	best := other
	for _, name := range document.Items(on) {
		best = min(best, purposeOfTrigger(name.Value, &yaml.Node{}))
	}
	for name, filters := range document.Pairs(on) {
		best = min(best, purposeOfTrigger(name, filters))
	}
	return best
}

func purposeOfTrigger(name string, filters *yaml.Node) purpose {
	switch name {
	case "merge_group":
		return checks
	case "pull_request_target":
		return doubtful
	case "pull_request":
		types := document.Texts(document.Find(filters, "types"))
		if types == nil || slices.Contains(types, "synchronize") {
			return checks
		}
		if slices.Contains(types, "opened") {
			return doubtful
		}
	case "push":
		return purposeOfPush(filters)
	}
	return other
}

func purposeOfPush(filters *yaml.Node) purpose {
	has := func(key string) bool { return !document.Find(filters, key).IsZero() }
	branches := document.Texts(document.Find(filters, "branches"))
	isPlain := func(branch string) bool { return !NameHas(branch, ReleaseWords+" v prod production staging") }
	switch {
	case has("branches-ignore"), slices.Contains(branches, "**"), slices.Contains(branches, "*"):
		return checks
	case slices.ContainsFunc(branches, isPlain):
		return doubtful
	case has("branches"), has("tags"), has("tags-ignore"):
		return other
	}
	return checks
}

func (r *reader) readJobs(name string, w workflow, at place) error {
	if at.purpose == other {
		return nil
	}
	at.scope = at.withEnv(w.Env)
	for id, node := range document.Pairs(&w.Jobs) {
		var job githubJob
		if err := node.Decode(&job); err != nil {
			r.current = name
			return err
		}
		inJob := at
		inJob.step.Path, inJob.step.Job = name, id
		inJob.step.HasServices = !job.Services.IsZero()
		inJob.purpose = max(at.purpose, purposeOf(id+" "+job.Name, path.Base(name)+" "+w.Name))
		if !job.Environment.IsZero() {
			inJob.purpose = max(inJob.purpose, purposeOf(id+" "+job.Name+" deploy", ""))
		}
		inJob.defaults.Shell = cmp.Or(job.Defaults.Run.Shell, w.Defaults.Run.Shell)
		inJob.defaults.Dir = cmp.Or(job.Defaults.Run.Dir, w.Defaults.Run.Dir)
		if err := r.readJob(job, inJob); err != nil {
			return err
		}
	}
	return nil
}

// readJob goes through the entries of a matrix, those for Linux first.
func (r *reader) readJob(job githubJob, at place) error {
	entries := []entry{{}}
	if matrix := document.Find(&job.Strategy, "matrix"); !matrix.IsZero() {
		if entries = expandMatrix(matrix); entries == nil {
			entries = []entry{nil}
		}
	}
	var onLinux, elsewhere []place
	for _, e := range entries {
		here := at
		here.matrix = e
		runner, _ := here.expand(strings.Join(document.Texts(&job.RunsOn), " "))
		here.os = systemOf(runner)
		here.scope = here.withEnv(job.Env)
		here = here.under(job.If, job.MayFail)
		if here.os == "Linux" {
			onLinux = append(onLinux, here)
			continue
		}
		here.step.Obstacle, here.step.IsElsewhere = "CI runs it on "+here.os, true
		elsewhere = append(elsewhere, here)
	}
	for _, here := range append(onLinux, elsewhere...) {
		steps := job.Steps
		if job.Uses != "" {
			steps = []githubStep{{Uses: job.Uses, With: job.With}}
		}
		if err := r.readSteps(steps, here); err != nil {
			return err
		}
	}
	return nil
}

func systemOf(runner string) string {
	switch {
	case NameHas(runner, "windows"):
		return "Windows"
	case NameHas(runner, "macos"):
		return "macOS"
	}
	return "Linux"
}

// under applies an `if` and a `continue-on-error`.
func (at place) under(condition, continueOnError string) place {
	at.purpose = max(at.purpose, purposeUnder(func(e event) truth {
		s := at.scope
		s.event = e
		return s.holds(condition)
	}))
	if continueOnError != "" && at.holds(continueOnError) == yes {
		at.step.Obstacle = cmp.Or(at.step.Obstacle, mayFail)
	}
	return at
}

// exported matches a plain value that a step hands on to the later ones.
var exported = compiled(`(?m)^\s*echo ["']?(\w+)=([^"'$\\` + "`" + `\n]*?)["']? *>> *"?\$\{?GITHUB_ENV\b`)

func (r *reader) readSteps(steps []githubStep, job place) error {
	for _, step := range steps {
		if err := r.spend(); err != nil {
			return err
		}
		at := job
		at.scope = at.withEnv(step.Env)
		if at = at.under(step.If, step.MayFail); at.purpose == other {
			continue
		}
		if strings.HasPrefix(step.Uses, "./") {
			if err := r.readCalled(step, at); err != nil {
				return err
			}
			continue
		}
		made := at.stepOf(step)
		r.steps = append(r.steps, made)
		for _, match := range exported().FindAllStringSubmatch(made.Run, maxEntries) {
			job.scope = job.withEnv(variables{match[1]: match[2]})
		}
	}
	return nil
}

func (at place) stepOf(step githubStep) Step {
	made := at.step
	made.Uses, made.Env, made.IsDoubtful = step.Uses, at.env.known(), at.purpose == doubtful
	made.Run, made.Unknown = at.expand(step.Run)
	made.With = map[string]string{}
	for name, text := range step.With {
		expanded, unknowns := at.expand(text)
		made.With[name], made.Unknown = expanded, append(made.Unknown, unknowns...)
	}
	dir := value{text: made.With["working-directory"]}
	if step.Run != "" {
		dir = at.value(strings.ReplaceAll(cmp.Or(step.Dir, at.defaults.Dir), "${{ github.workspace }}", "."))
	}
	made.Dir = path.Clean(dir.text)
	made.Obstacle = cmp.Or(made.Obstacle, at.obstacleOf(step))
	if dir.isUnknown {
		made.Obstacle = cmp.Or(made.Obstacle, "only CI knows its folder")
	}
	return made
}

func (at place) obstacleOf(step githubStep) string {
	if len(at.secrets) > 0 || secretSyntax().MatchString(step.Run) {
		return needsSecret
	}
	if shell := cmp.Or(step.Shell, at.defaults.Shell, "bash"); step.Run != "" && !NameHas(shell, "bash sh") {
		return "its shell is " + shell
	}
	for name := range step.Env {
		if at.env[name].isUnknown && !NameHas(name, optionalSecrets) {
			return "only CI knows its variables"
		}
	}
	return ""
}

type action struct {
	Inputs yaml.Node
	Runs   struct{ Steps []githubStep }
}

// readCalled follows a workflow or an action of the project's own.
func (r *reader) readCalled(step githubStep, at place) error {
	if at.depth++; at.depth > maxNesting {
		return tooDeep()
	}
	name := path.Clean(step.Uses)
	if isPipeline(name) {
		var w workflow
		if err := r.decode(name, &w); err != nil {
			return err
		}
		inputs := at.inputsOf(document.Find(&w.On, "workflow_call", "inputs"), step.With)
		at.scope = scope{inputs: inputs}
		return r.readJobs(name, w, at)
	}
	var called action
	for _, file := range []string{name + "/action.yml", name + "/action.yaml"} {
		if _, found := r.files(path.Clean(file)); !found {
			continue
		}
		if err := r.decode(path.Clean(file), &called); err != nil {
			return err
		}
	}
	if called.Runs.Steps == nil {
		r.steps = append(r.steps, at.stepOf(step))
		return nil
	}
	at.inputs, at.defaults = at.inputsOf(&called.Inputs, step.With), runSettings{}
	return r.readSteps(called.Runs.Steps, at)
}

func (at place) inputsOf(declared *yaml.Node, given variables) entry {
	inputs := entry{}
	for name, input := range document.Pairs(declared) {
		inputs[name] = at.value(document.Find(input, "default").Value)
	}
	for name, text := range given {
		inputs[name] = at.value(text)
	}
	return inputs
}
