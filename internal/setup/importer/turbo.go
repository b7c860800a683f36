package importer

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/detect"
)

func turboFiles(tree detect.Tree) []string { return named(tree, "turbo.json", "turbo.jsonc") }

type turboConfig struct {
	// Pipeline is what Turborepo 1 calls the tasks.
	Tasks, Pipeline    yaml.Node
	GlobalEnv          []string `yaml:"globalEnv"`
	GlobalDependencies []string `yaml:"globalDependencies"`
	Other              settings `yaml:",inline"`
}

type turboTask struct {
	DependsOn               []string `yaml:"dependsOn"`
	Inputs, Outputs, Env    []string
	Cache                   *bool
	Persistent, Interactive bool
	Other                   settings `yaml:",inline"`

	name string
	// stage is "" for a task that does not become a job.
	stage string
}

type turboReader struct {
	*Import
	config turboConfig
	node   detect.NodeProject
	tasks  []*turboTask
	// isOverridden says that some package has a config of its own.
	isOverridden bool
}

// atRoot begins the name of a task of the root package.
const atRoot = "//#"

func readTurbo(im *Import, root *yaml.Node) error {
	r := turboReader{Import: im, isOverridden: len(turboFiles(im.tree)) > 1}
	if err := root.Decode(&r.config); err != nil {
		return err
	}
	r.node, _ = detect.ReadNode(im.tree)
	for _, table := range []*yaml.Node{&r.config.Tasks, &r.config.Pipeline} {
		if err := entries(table, func(name string, value *yaml.Node) error {
			r.tasks = append(r.tasks, &turboTask{name: name})
			return value.Decode(r.tasks[len(r.tasks)-1])
		}); err != nil {
			return err
		}
	}
	for _, task := range r.tasks {
		r.include(task, r.stageByName(task))
	}
	for _, task := range r.tasks {
		if task.stage == "" {
			im.omit(task.name, "%s", cmp.Or(r.whyUnfit(task), "its name is not that of a build or a check, and none of those needs it"))
		} else if im.add(task.name, r.job(task)) {
			im.omitSettings(task.name, task.Other)
			r.noteCallers(task)
		}
	}
	im.omitSettings("", r.config.Other)
	return nil
}

func (t *turboTask) script() string { return strings.TrimPrefix(t.name, atRoot) }

func (t *turboTask) jobName() string {
	return text.Label(strings.Replace(t.name, atRoot, "root-", 1), "task")
}

// packages are those that have the task's script.
func (r turboReader) packages(t *turboTask) []detect.Package {
	packages := r.node.Members
	if len(packages) == 0 || strings.HasPrefix(t.name, atRoot) {
		packages = []detect.Package{r.node.Root}
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p detect.Package) bool { return !p.Scripts.Has(t.script()) })
}

func (r turboReader) whyUnfit(t *turboTask) string {
	switch {
	case t.Persistent || t.Interactive:
		return "it keeps running, or asks for input"
	case strings.Contains(t.script(), "#"):
		return "settings for one package are not read"
	case len(r.packages(t)) == 0:
		return "no package has such a script"
	}
	return ""
}

// stageByName is "" for a task such as deploy, which a gate must never run unasked.
func (r turboReader) stageByName(t *turboTask) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(t.script(), "-", ":"), ":")
	switch {
	case t.script() == "build":
		return detect.Build
	case !detect.IsCheckName(t.script()) || slices.Contains([]string{"deploy", "publish", "release", "db"}, first):
		return ""
	case slices.ContainsFunc(r.packages(t), func(p detect.Package) bool { return p.Scripts.Rewrites(t.script()) }):
		return detect.Fix
	case slices.Contains([]string{"test", "e2e", "unit", "integration", "coverage"}, first):
		return detect.Test
	}
	return detect.Check
}

// include makes a job of a task and of those that it needs, each at its stage or an earlier one.
func (r turboReader) include(t *turboTask, stage string) {
	order := []string{detect.Fix, detect.Build, detect.Check, detect.Test, ""}
	if t == nil || r.whyUnfit(t) != "" || slices.Index(order, stage) >= slices.Index(order, t.stage) {
		return
	}
	t.stage = stage
	for _, need := range t.DependsOn {
		if needed := r.find(need); needed != nil && stage != detect.Fix {
			own := cmp.Or(r.stageByName(needed), detect.Build)
			r.include(needed, order[min(slices.Index(order, own), slices.Index(order, stage))])
		}
	}
}

func (r turboReader) find(need string) *turboTask {
	if at := slices.IndexFunc(r.tasks, func(t *turboTask) bool { return t.name == strings.TrimPrefix(need, "^") }); at >= 0 {
		return r.tasks[at]
	}
	return nil
}

func (r turboReader) job(t *turboTask) detect.Job {
	var dirs []string
	if !strings.HasPrefix(t.name, atRoot) {
		dirs = r.node.Owners(t.script())
	}
	job := r.node.Job(t.jobName(), t.stage, t.script(), dirs)
	job.NoCache = t.Cache != nil && !*t.Cache
	if args := r.rootArguments(t); args != "" && dirs != nil {
		if r.node.Manager == "npm" {
			job.Run += " --"
		}
		job.Run += " " + args
	}
	if t.stage == detect.Check || t.stage == detect.Test {
		job.Needs = []string{}
	}
	hasEveryNeed := true
	for _, need := range t.DependsOn {
		needed, isUpstream := r.find(need), strings.HasPrefix(need, "^")
		switch {
		case needed == nil || needed.stage == "" || t.stage == detect.Fix && needed.stage != detect.Fix:
			hasEveryNeed = false
			r.omit(t.name+": dependsOn "+need, "that task is no job that can run before this one")
		case !isUpstream:
			job.Needs = append(job.Needs, needed.jobName())
		case dirs != nil:
			job.Needs = append(job.Needs, "^"+needed.jobName())
		}
	}
	for _, name := range slices.Concat(r.config.GlobalEnv, t.Env) {
		if !strings.HasPrefix(name, "!") {
			job.Environment = unique(append(job.Environment, name))
		} else if !slices.ContainsFunc(r.Omitted, func(o detect.Omission) bool { return o.Name == "env "+name }) {
			r.omit("env "+name, "a variable cannot be taken out of a wildcard, so it is in the key too")
		}
	}
	r.addPatterns(t, &job, hasEveryNeed)
	return job
}

// rootArguments are what the root's script of the same name has turbo pass on.
func (r turboReader) rootArguments(t *turboTask) string {
	if !isTurboCall(r.node.Root.Scripts[t.name], t.name) {
		return ""
	}
	_, args, _ := strings.Cut(r.node.Root.Scripts[t.name], " -- ")
	return args
}

// noteCallers keeps a hook that calls the task through a script of the root from running it a second time.
func (r turboReader) noteCallers(t *turboTask) {
	for name, script := range r.node.Root.Scripts {
		// Another script may hand the task other arguments.
		if isTurboCall(script, t.name) && (name == t.name || !strings.Contains(script, " -- ")) {
			r.turboTasks[r.node.Manager+" "+name], r.turboTasks[r.node.Manager+" run "+name] = t.name, t.name
		}
	}
}

// isTurboCall reports whether a script does nothing but have turbo run one task.
func isTurboCall(script, task string) bool {
	own, _, _ := strings.Cut(script, " -- ")
	words := slices.DeleteFunc(strings.Fields(own), func(word string) bool { return word == "run" || strings.HasPrefix(word, "--") })
	return slices.Equal(words, []string{"turbo", task}) && !strings.ContainsAny(script, ";&|")
}

const fromTurboRoot = "$TURBO_ROOT$/"

// turboPatterns respells patterns that are from a package's folder.
func turboPatterns(globs []string, isForEach bool) (all []string, ok bool) {
	for _, glob := range globs {
		prefix := ""
		if rest, isNegated := strings.CutPrefix(glob, "!"); isNegated {
			glob, prefix = rest, "!"
		}
		glob, isFromRoot := strings.CutPrefix(glob, fromTurboRoot)
		if isFromRoot && isForEach {
			prefix += "/"
		}
		expanded, ok := expand(glob)
		if !ok || strings.Contains(glob, "$") || strings.Contains(glob, "..") {
			return nil, false
		}
		all = append(all, mapped(expanded, func(each string) string { return prefix + anchored(each) })...)
	}
	return all, true
}

func (r turboReader) addPatterns(t *turboTask, job *detect.Job, hasEveryNeed bool) {
	if len(t.Inputs)+len(t.Outputs) > 0 && r.isOverridden {
		r.omit(t.name+": inputs and outputs", "a package's own turbo.json may change them")
		return
	}
	respell := func(globs []string) ([]string, bool) { return turboPatterns(globs, job.Each != nil) }
	if outputs, ok := respell(t.Outputs); ok && t.stage == detect.Build {
		job.Outputs = outputs
	} else if len(t.Outputs) > 0 {
		r.omit(t.name+": outputs", "only a build's, within its package, are put back")
	}
	if len(t.Inputs) == 0 {
		return
	}
	// turbo counts these whatever a task says.
	always := slices.Concat(r.config.GlobalDependencies, []string{"package.json"}, slices.DeleteFunc(slices.Clone(r.tree.Paths()), func(name string) bool {
		return strings.Contains(name, "/") || !detect.IsLockfile(name)
	}))
	inputs, ok := respell(slices.Concat(t.Inputs, []string{"package.json"}, mapped(always, func(name string) string { return fromTurboRoot + name })))
	if ok && hasEveryNeed {
		job.Inputs = unique(inputs)
	} else {
		r.omit(t.name+": inputs", "the job keeps the default inputs, which are all of its package and more")
	}
}
