package importer

import (
	"cmp"
	"maps"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/detect"
)

func lefthookFiles(tree detect.Tree) []string {
	files := named(tree, "lefthook.*", ".lefthook.*", "lefthook-local.*", ".lefthook-local.*")
	return slices.DeleteFunc(files, func(name string) bool {
		isElsewhere := !slices.Contains([]string{".", ".config"}, path.Dir(name))
		return isElsewhere || !isData(name) && path.Ext(name) != ".toml"
	})
}

type lefthookConfig struct {
	SourceDir   string `yaml:"source_dir"`
	GlobMatcher string `yaml:"glob_matcher"`
	Templates   map[string]string
	Other       settings `yaml:",inline"`
}

// A lefthookEntry is a hook, a group, or one of their jobs, commands or scripts.
// Each hands its patterns, folder and variables down.
type lefthookEntry struct {
	Name, Run, Script, Runner, Args, Root string
	// Files is a command that lists them.
	Files         string
	Glob          words
	Exclude, Skip yaml.Node
	FileTypes     words `yaml:"file_types"`
	Env           map[string]string
	Priority      int
	StageFixed    bool `yaml:"stage_fixed"`
	Interactive   bool
	UseStdin      bool `yaml:"use_stdin"`

	Group             *lefthookEntry
	Jobs              []lefthookEntry
	Commands, Scripts map[string]lefthookEntry
	Other             settings `yaml:",inline"`

	excluded []yaml.Node
}

// children come in the order in which lefthook runs them.
func (e lefthookEntry) children() []lefthookEntry {
	all := slices.Clone(e.Jobs)
	if e.Group != nil {
		all = append(all, *e.Group)
	}
	var byName []lefthookEntry
	for _, name := range slices.Sorted(maps.Keys(e.Scripts)) {
		script := e.Scripts[name]
		script.Name, script.Script = name, name
		byName = append(byName, script)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Commands)) {
		command := e.Commands[name]
		command.Name = name
		byName = append(byName, command)
	}
	slices.SortStableFunc(byName, func(a, b lefthookEntry) int {
		return cmp.Compare(cmp.Or(a.Priority, math.MaxInt), cmp.Or(b.Priority, math.MaxInt))
	})
	return append(all, byName...)
}

type lefthookReader struct {
	*Import
	config lefthookConfig
	hook   string
}

func readLefthook(im *Import, root *yaml.Node) error {
	r := lefthookReader{Import: im}
	if err := root.Decode(&r.config); err != nil {
		return err
	}
	other := settings{}
	err := entries(root, func(key string, value *yaml.Node) error {
		var hook lefthookEntry
		_, isOther := r.config.Other[key]
		switch err := value.Decode(&hook); {
		case !isOther:
		case key == "pre-commit" || key == "pre-push":
			if r.hook = key; err == nil {
				r.read(key, hook)
			}
			return err
		case key == "extends" || key == "remotes":
			im.omit(key, "the configs that it names are not read")
		case err == nil && len(hook.children()) > 0:
			names := make([]string, 0, len(hook.children()))
			for _, child := range hook.children() {
				names = append(names, cmp.Or(child.Name, child.Script, programOf(child.Run)))
			}
			im.omit(key+": "+strings.Join(names, ", "), "only pre-commit and pre-push check a commit's files")
		default:
			other[key] = *value
		}
		return nil
	})
	im.omitSettings("", other)
	return err
}

func (r lefthookReader) read(label string, e lefthookEntry) {
	if e.Skip.Value == "true" {
		r.omit(label, "it is turned off")
		return
	}
	if !e.Skip.IsZero() && e.Skip.Value != "false" {
		r.omit(label+": skip", "a job runs whatever Git is doing")
	}
	if !e.Exclude.IsZero() {
		e.excluded = append(slices.Clone(e.excluded), e.Exclude)
	}
	children := e.children()
	if len(children) == 0 && (label != r.hook || e.Run != "") {
		if job, problem := r.job(e); problem != "" {
			r.omit(label, "%s", problem)
		} else if r.add(label, job) {
			r.omitSettings(label, e.Other)
		}
		return
	}
	r.omitSettings(label, e.Other)
	for _, child := range children {
		child.Glob, child.FileTypes, child.excluded = slices.Concat(e.Glob, child.Glob), slices.Concat(e.FileTypes, child.FileTypes), e.excluded
		child.Root, child.Files = cmp.Or(child.Root, e.Root), cmp.Or(child.Files, e.Files)
		variables := map[string]string{}
		maps.Copy(variables, e.Env)
		maps.Copy(variables, child.Env)
		child.Env = variables
		r.read(strings.TrimSpace(label+" "+cmp.Or(child.Name, child.Script, programOf(child.Run))), child)
	}
}

// job returns, for an entry that cannot be one, the reason.
func (r lefthookReader) job(e lefthookEntry) (job detect.Job, problem string) {
	command := e.Run
	if e.Script != "" {
		script := path.Join(cmp.Or(r.config.SourceDir, ".lefthook"), r.hook, e.Script)
		command = e.Runner + ` "$DISCERN_ROOT"/` + text.ShellQuote(script)
	}
	command += " " + e.Args
	for name, value := range r.config.Templates {
		command = strings.ReplaceAll(command, "{"+name+"}", value)
	}
	switch {
	case e.Interactive || e.UseStdin:
		return job, "it reads input, and a job has none"
	case regexp.MustCompile(`(^|[^$])\{\d\}`).MatchString(command):
		return job, "it takes the hook's arguments"
	case e.Files != "" && strings.Contains(command, "{files}"):
		return job, "its files come from a command"
	case len(e.FileTypes) > 0 && len(e.Glob) == 0:
		return job, "its files are chosen by file_types, which no pattern can do"
	case len(e.FileTypes) > 0:
		r.omit(r.hook+" "+e.Name+": file_types", "the job goes by its glob alone")
	}
	job = detect.Job{Name: cmp.Or(e.Name, e.Script, programOf(command)), Env: e.Env}
	command = strings.NewReplacer("{staged_files}", "{files}", "{push_files}", "{files}", "{all_files}", "{files}", "{lefthook_job_name}", e.Name).Replace(command)
	// Staging what was fixed is the work of --stage-fixes.
	job.Run = strings.TrimSpace(regexp.MustCompile(`(?m)(&&|;|^)[ \t]*git add [^;&|\n]*$`).ReplaceAllString(command, ""))
	switch job.Stage = stageOf(job.Name, job.Run); {
	case e.StageFixed || job.Run != strings.TrimSpace(command):
		job.Stage = detect.Fix
	case job.Stage == detect.Check && (r.hook == "pre-push" || strings.Contains(job.Name, "test")) && !strings.Contains(job.Name, "lint"):
		job.Stage = detect.Test
	}
	if dir := path.Clean(strings.Trim(e.Root, "/")); dir != "." {
		job.Dir = dir
	}
	if !filepath.IsLocal(cmp.Or(job.Dir, ".")) {
		return job, "its root is outside the repository"
	}
	if len(e.Glob) > 0 || strings.Contains(job.Run, "{files}") {
		var ok bool
		if job.Files, ok = r.files(e, job.Dir); !ok {
			return job, "no .gitignore pattern selects the same files"
		}
	}
	return job, ""
}

func (r lefthookReader) files(e lefthookEntry, dir string) ([]string, bool) {
	files, ok := r.patterns(e.Glob)
	if len(e.Glob) == 0 {
		files = []string{"*"}
	}
	if ok && dir != "" {
		files, ok = within(dir, files)
	}
	for _, node := range e.excluded {
		var globs words
		understood := node.Decode(&globs) == nil
		but, exact := r.patterns(globs)
		if node.Kind == yaml.ScalarNode {
			// Before lefthook 2, one string was a regular expression.
			if asRegexp, isRegexp := fromRegexp(node.Value); isRegexp || strings.ContainsAny(node.Value, `^$\(`) {
				but, exact = asRegexp, isRegexp
			}
		}
		files, ok = append(files, mapped(but, negated)...), ok && understood && exact
	}
	return files, ok
}

func (r lefthookReader) patterns(globs []string) (all []string, ok bool) {
	respell := fromCrossing
	if r.config.GlobMatcher == "doublestar" {
		respell = anchored
	}
	for _, glob := range globs {
		expanded, ok := expand(glob)
		if !ok || glob == "" {
			return nil, false
		}
		all = append(all, mapped(expanded, respell)...)
	}
	return unique(all), true
}
