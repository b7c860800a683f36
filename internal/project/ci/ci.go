// Package ci reads the steps that GitHub Actions and GitLab CI run for a pull
// request or a plain push. It leaves out the jobs that release or tend the project.
package ci

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/project/document"
)

// Where the two forges keep their pipelines.
const (
	WorkflowsDir = ".github/workflows/"
	GitLabFile   = ".gitlab-ci.yml"
)

// The limits of one file. A matrix of GitHub's may have 256 entries.
const (
	maxEntries = 256
	maxSteps   = 20000
	maxNesting = 10
)

// A Step is a script or an action of a job.
type Step struct {
	// Path is the file that has the job.
	Path, Job string
	// Run is a shell script. A value that only CI knows stands there as one of the Unknown variables.
	Run     string
	Unknown []string
	// Uses names an action, or a pipeline that lies elsewhere. With has its inputs.
	Uses string
	With map[string]string
	// Dir is clean, and from the root.
	Dir string
	Env map[string]string
	// Obstacle says why the step cannot be one of a gate, or is "".
	Obstacle string
	// IsDoubtful says that the job does not plainly run for every change, so it may do more than check.
	IsDoubtful bool
	// IsElsewhere says that it runs on another system than Linux.
	IsElsewhere bool
	// HasServices says that CI starts servers for the job.
	HasServices bool
}

// The obstacles that both forges know.
const (
	needsSecret = "it needs a secret" //nolint:gosec // It only speaks of one.
	mayFail     = "CI lets it fail"
)

// An Unreadable is a file whose steps are not known.
type Unreadable struct {
	Path string
	Flaw *document.Flaw
}

// Files gives the content of a path from the root.
type Files func(path string) (content []byte, found bool)

// Read takes the files of WorkflowsDir. Steps come in the order of their files and jobs.
func Read(files Files, workflows []string) (steps []Step, unreadable []Unreadable) {
	for _, name := range append(slices.Clone(workflows), GitLabFile) {
		if _, found := files(name); !found || !isPipeline(name) {
			continue
		}
		r := &reader{files: files, parsed: map[string]*yaml.Node{}}
		read := r.readWorkflow
		if name == GitLabFile {
			read = r.readGitLab
		}
		if err := read(name); err != nil {
			unreadable = append(unreadable, Unreadable{r.current, document.FlawOf(err)})
			continue
		}
		steps = append(steps, r.steps...)
	}
	return steps, unreadable
}

func isPipeline(name string) bool {
	if name != GitLabFile && path.Dir(name)+"/" != WorkflowsDir {
		return false
	}
	return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml"
}

// A reader gathers the steps of one file, and of those that it takes in.
type reader struct {
	files  Files
	parsed map[string]*yaml.Node
	// current is the file that was last opened, which an error is about.
	current string
	steps   []Step
	// work counts the steps that were looked at, since calls and matrices multiply.
	work int
}

func (r *reader) open(name string) (*yaml.Node, error) {
	r.current = name
	if root := r.parsed[name]; root != nil {
		return root, nil
	}
	content, _ := r.files(name)
	root, err := document.Parse(name, content)
	r.parsed[name] = root
	return root, err
}

func (r *reader) decode(name string, into any) error {
	root, err := r.open(name)
	if err != nil {
		return err
	}
	return root.Decode(into)
}

// spend counts a step.
func (r *reader) spend() error {
	if r.work++; r.work > maxSteps {
		return &document.Flaw{Line: 1, Problem: "its jobs are past the limit of 20,000 steps"}
	}
	return nil
}

func tooDeep() error {
	return &document.Flaw{Line: 1, Problem: "what it calls or extends is nested deeper than the limit of 10 levels"}
}

func merged(tables ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// NameHas reports whether one of some words is a part of the name.
func NameHas(name, words string) bool {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return slices.Contains(parts, word) })
}

// ReleaseWords are in the names of what ships a project, or changes something outside it.
const ReleaseWords = `deploy deploys deployment publish publishing release releases prerelease ship upload promote
	rollout canary preview pages notify announce tag bump semantic changelogen provision destroy`

const (
	botWords = `label labels labeler stale lock greet greetings welcome triage assign automerge dependabot renovate
		bot autofix comment sync mirror backport translate crowdin sponsors contributors issue issues`
	checkWords = "test tests testing lint check checks ci verify validate qa quality typecheck e2e"
)

// A purpose is what a job is for, as far as its names tell.
type purpose int

const (
	checks purpose = iota
	doubtful
	other
)

// purposeOf judges a job by its own name first, and then by that of its workflow or stage.
func purposeOf(job, group string) purpose {
	const notChecks = ReleaseWords + " " + botWords
	switch {
	case !NameHas(job, notChecks) && !NameHas(group, notChecks):
		return checks
	case NameHas(job, checkWords):
		return doubtful
	case !NameHas(job, notChecks) && NameHas(group, checkWords):
		return doubtful
	}
	return other
}

// purposeUnder judges a job by the events for which its condition holds.
func purposeUnder(runs func(event) truth) purpose {
	worst := other
	for _, e := range events {
		switch holds := runs(e); {
		case holds == yes && !e.isTrunk:
			return checks
		case holds != no:
			worst = doubtful
		}
	}
	return worst
}

// An event is a usual reason for a pipeline to start.
type event struct {
	isPullRequest, isTrunk bool
	branch                 string
}

var events = []event{
	{isPullRequest: true, branch: "topic"}, {branch: "topic"},
	{isTrunk: true, branch: "main"}, {isTrunk: true, branch: "master"},
}
