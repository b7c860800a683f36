package importer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/ci"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/document"
)

// turboFiles has only the root's config, which leads to those of the packages.
func turboFiles(tree detect.Tree) []string {
	isNested := func(name string) bool { return strings.Contains(name, "/") }
	return slices.DeleteFunc(named(tree, "turbo.json", "turbo.jsonc"), isNested)
}

type turboConfig struct {
	// Pipeline is what Turborepo 1 calls the tasks.
	Tasks, Pipeline    yaml.Node
	Extends            []string
	EnvMode            string   `yaml:"envMode"`
	GlobalEnv          []string `yaml:"globalEnv"`
	GlobalDependencies []string `yaml:"globalDependencies"`
	GlobalDotEnv       []string `yaml:"globalDotEnv"`
	Other              settings `yaml:",inline"`
}

// A job gets every variable, so those that turbo only passes through need no setting.
const turboLooks = `ui daemon cacheDir concurrency noUpdateNotifier dangerouslyDisablePackageManagerCheck outputLogs
	outputMode description interruptible passThroughEnv globalPassThroughEnv`

type turboSettings struct {
	DependsOn               []string `yaml:"dependsOn"`
	Inputs, Outputs, Env    []string
	DotEnv                  []string `yaml:"dotEnv"`
	Cache                   *bool
	Persistent, Interactive bool
	Other                   settings `yaml:",inline"`
}

// A turboTask has the settings of every package together. A need or an input too many costs only time.
type turboTask struct {
	turboSettings
	name string
	// only has the packages that it is for. It is nil if the root's config has it for all.
	only []string
	// stage is "" for a task that does not become a job.
	stage string
}

type turboReader struct {
	*Import
	config turboConfig
	node   detect.NodeProject
	tasks  []*turboTask
}

// atRoot begins the name of a task of the root package.
const atRoot = "//#"

func readTurbo(im *Import) error {
	r := &turboReader{Import: im}
	r.node, _ = detect.ReadNode(im.tree)
	var err error
	if r.config, err = r.readConfig(im.Path, ""); err != nil {
		return err
	}
	for _, name := range named(im.tree, "turbo.json", "turbo.jsonc") {
		if slices.ContainsFunc(r.node.Members, func(p detect.Package) bool { return p.Dir == path.Dir(name) }) {
			r.readPackageConfig(name)
		}
	}
	for _, task := range r.tasks {
		r.include(task, r.stageByName(task))
	}
	for _, task := range r.tasks {
		if task.stage != "" {
			im.Jobs = append(im.Jobs, r.job(task))
			im.omitSettings(task.name, task.Other, turboLooks)
		} else if len(r.packages(task)) > 0 {
			im.omit(task.name, "%s", cmp.Or(r.whyUnfit(task), "it is no build or check, and none of those needs it"))
		}
	}
	// Turborepo 1, which has a pipeline, hides none by default.
	isStrict := r.config.EnvMode != "loose" && r.config.Pipeline.IsZero()
	if isStrict && im.Jobs != nil {
		im.omit("envMode", `turbo hides the variables that a task does not declare; for that, set gate.env_mode = "strict"`)
	}
	im.omitSettings("", r.config.Other, turboLooks)
	return nil
}

// readConfig takes in the tasks of the root's config, or of that of the package in dir.
func (r *turboReader) readConfig(name, dir string) (c turboConfig, err error) {
	content, _ := r.tree.Files(name)
	root, err := document.Parse(name, content)
	if err == nil {
		err = root.Decode(&c)
	}
	if err != nil {
		return c, err
	}
	for _, table := range []*yaml.Node{&c.Tasks, &c.Pipeline} {
		for key, value := range document.Pairs(table) {
			var given turboSettings
			if err := value.Decode(&given); err != nil {
				return c, err
			}
			r.define(key, dir, given)
		}
	}
	return c, nil
}

func (r *turboReader) readPackageConfig(name string) {
	first := len(r.Omitted)
	c, err := r.readConfig(name, path.Dir(name))
	if err != nil {
		r.omit("the whole file", "%s:%v", name, document.FlawOf(err))
	}
	r.omitSettings("", c.Other, turboLooks)
	for i := first; i < len(r.Omitted); i++ {
		r.Omitted[i].Path = name
	}
}

func (r *turboReader) define(name, dir string, given turboSettings) {
	if owner, task, isOwned := strings.Cut(name, "#"); isOwned && !strings.HasPrefix(name, atRoot) {
		name, dir = task, cmp.Or(r.dirOf(owner), owner)
	}
	t := r.find(name)
	if t == nil {
		t = &turboTask{name: name, only: []string{}, turboSettings: turboSettings{Other: settings{}}}
		r.tasks = append(r.tasks, t)
	}
	if dir == "" {
		t.only = nil
	} else if t.only != nil {
		t.only = append(t.only, dir)
	}
	join := func(a, b []string) []string {
		return slices.DeleteFunc(unique(slices.Concat(a, b)), func(item string) bool { return item == "$TURBO_EXTENDS$" })
	}
	t.DependsOn, t.Env = join(t.DependsOn, given.DependsOn), join(t.Env, given.Env)
	t.Inputs, t.Outputs = join(t.Inputs, slices.Concat(given.Inputs, given.DotEnv)), join(t.Outputs, given.Outputs)
	t.Persistent, t.Interactive = t.Persistent || given.Persistent, t.Interactive || given.Interactive
	if given.Cache != nil && !*given.Cache {
		t.Cache = given.Cache
		if dir != "" && len(r.packages(t)) > 1 {
			r.omit(name+": cache", "one job serves every package, so it is off for all")
		}
	}
	maps.Copy(t.Other, given.Other)
}

func (r *turboReader) dirOf(name string) string {
	for _, p := range r.node.Members {
		if p.Name() == name {
			return p.Dir
		}
	}
	return ""
}

func (t *turboTask) script() string { return strings.TrimPrefix(t.name, atRoot) }

func (t *turboTask) jobName() string {
	return text.Label(strings.Replace(t.name, atRoot, "root-", 1), "task")
}

// packages are those that have the task's script.
func (r *turboReader) packages(t *turboTask) []detect.Package {
	packages := r.node.Members
	if len(packages) == 0 || strings.HasPrefix(t.name, atRoot) {
		packages = []detect.Package{r.node.Root}
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p detect.Package) bool {
		isFor := t.only == nil || slices.Contains(t.only, p.Dir)
		return !isFor || !p.Scripts.Has(t.script())
	})
}

// plainJob runs the task's script, with none of its settings.
func (r *turboReader) plainJob(t *turboTask) detect.Job {
	var dirs []string
	for _, p := range r.packages(t) {
		if p.Dir != "." {
			dirs = append(dirs, p.Dir)
		}
	}
	return r.node.Job(t.jobName(), t.stage, t.script(), dirs)
}

func (r *turboReader) whyUnfit(t *turboTask) string {
	switch {
	case t.Persistent || t.Interactive:
		return "it keeps running, or asks for input"
	case len(r.packages(t)) == 0:
		return "no package has such a script"
	case ci.NameHas(t.script(), "deploy publish release db"):
		return "a gate must not deploy or publish"
	}
	return r.tree.TraitsOf(r.plainJob(t)).Effect
}

// stageByName is "" for a task such as deploy, which a gate must never run unasked.
func (r *turboReader) stageByName(t *turboTask) string {
	isCalled := slices.Contains(r.calledTasks, t.name) || slices.Contains(r.calledTasks, t.script())
	switch {
	case t.script() == "build":
		return detect.Build
	case !detect.IsCheckName(t.script()) && !isCalled, r.whyUnfit(t) != "":
		return ""
	}
	switch traits := r.tree.TraitsOf(r.plainJob(t)); {
	case traits.Rewrites:
		return detect.Fix
	case traits.RunsTests, ci.NameHas(t.script(), "test e2e unit integration coverage"):
		return detect.Test
	}
	return detect.Check
}

// include makes a job of a task and of those that it needs, each at its stage or an earlier one.
func (r *turboReader) include(t *turboTask, stage string) {
	isEarlier := t.stage == "" || detect.StageIndex(stage) < detect.StageIndex(t.stage)
	if stage == "" || !isEarlier {
		return
	}
	if r.whyUnfit(t) != "" {
		return
	}
	t.stage = stage
	for _, need := range r.needsOf(t) {
		if needed := r.find(need); needed != nil && stage != detect.Fix {
			own := cmp.Or(r.stageByName(needed), detect.Build)
			if detect.StageIndex(own) > detect.StageIndex(stage) {
				own = stage
			}
			r.include(needed, own)
		}
	}
}

// needsOf puts, in place of a task that no package has a script for, what that task needs.
func (r *turboReader) needsOf(t *turboTask) (needs []string) {
	queue := slices.Clone(t.DependsOn)
	for i := 0; i < len(queue); i++ {
		needed := r.find(queue[i])
		if needed == nil || len(r.packages(needed)) > 0 {
			needs = append(needs, queue[i])
			continue
		}
		for _, next := range needed.DependsOn {
			if strings.HasPrefix(queue[i], "^") && !strings.Contains(next, "#") {
				next = "^" + strings.TrimPrefix(next, "^")
			}
			queue = unique(append(queue, next))
		}
	}
	return needs
}

// find takes a task's name, or a need of the forms ^TASK and PACKAGE#TASK.
func (r *turboReader) find(need string) *turboTask {
	need = strings.TrimPrefix(need, "^")
	if _, task, isOwned := strings.Cut(need, "#"); isOwned && !strings.HasPrefix(need, atRoot) {
		need = task
	}
	if at := slices.IndexFunc(r.tasks, func(t *turboTask) bool { return t.name == need }); at >= 0 {
		return r.tasks[at]
	}
	return nil
}

func (r *turboReader) job(t *turboTask) detect.Job {
	job := r.plainJob(t)
	job.Source, job.NoCache = r.Path, t.Cache != nil
	if job.Each != nil {
		job.Run = r.node.WithArguments(job.Run, r.rootArguments(t))
	}
	if t.stage == detect.Check || t.stage == detect.Test {
		job.Needs = []string{}
	}
	for _, need := range r.needsOf(t) {
		if step, problem := r.stepOf(t, need, job); problem != "" {
			r.omit(t.name+": dependsOn "+need, "%s", problem)
		} else if step != "" {
			job.Needs = unique(append(job.Needs, step))
		}
	}
	job.Environment = r.variables(t)
	r.addPatterns(t, &job)
	return job
}

// stepOf respells a need. It is "" for one that asks for nothing.
func (r *turboReader) stepOf(t *turboTask, need string, job detect.Job) (step, problem string) {
	needed := r.find(need)
	owner, _, isOwned := strings.Cut(need, "#")
	switch {
	case needed == nil || needed.stage == "", t.stage == detect.Fix && needed.stage != detect.Fix:
		return "", "that task is no job that can run before this one"
	case strings.HasPrefix(need, "^"):
		if job.Each == nil || r.plainJob(needed).Each == nil {
			return "", ""
		}
		return "^" + needed.jobName(), ""
	case needed == t:
		return "", "one job serves every package, so it goes by their dependencies alone"
	case isOwned && slices.ContainsFunc(r.packages(needed), func(p detect.Package) bool { return p.Name() == owner }):
		return needed.jobName() + "@" + r.dirOf(owner), ""
	}
	return needed.jobName(), ""
}

// rootArguments are what the root's script of the same name has turbo pass on.
func (r *turboReader) rootArguments(t *turboTask) string {
	script := r.node.Root.Scripts[t.name]
	own, args, _ := strings.Cut(script, " -- ")
	words := slices.DeleteFunc(strings.Fields(own), func(word string) bool {
		return word == "run" || strings.HasPrefix(word, "--")
	})
	if !slices.Equal(words, []string{turbo, t.name}) || strings.ContainsAny(script, ";&|") {
		return ""
	}
	return args
}
