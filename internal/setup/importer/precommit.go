package importer

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/detect"
)

func preCommitFiles(tree detect.Tree) []string { return named(tree, ".pre-commit-config.yaml") }

type preCommitConfig struct {
	Repos []struct {
		Repo  string
		Hooks []preCommitHook
	}
	Files, Exclude string
	DefaultStages  []string `yaml:"default_stages"`
	Other          settings `yaml:",inline"`
}

type preCommitHook struct {
	ID, Name, Entry, Language string
	Files, Exclude            string
	Args, Stages, Types       []string
	TypesOr                   []string `yaml:"types_or"`
	ExcludeTypes              []string `yaml:"exclude_types"`
	PassFilenames             *bool    `yaml:"pass_filenames"`
	AlwaysRun                 bool     `yaml:"always_run"`
	Other                     settings `yaml:",inline"`

	isLocal bool
}

// extensions has the file types that pre-commit knows by name alone.
var extensions = map[string]string{
	"python": "py", "pyi": "pyi", "jupyter": "ipynb", "javascript": "js mjs cjs", "jsx": "jsx", "ts": "ts mts cts", "tsx": "tsx", "vue": "vue",
	"go": "go", "rust": "rs", "ruby": "rb", "java": "java", "json": "json", "yaml": "yaml yml", "toml": "toml", "markdown": "md markdown",
	"css": "css", "scss": "scss", "html": "html htm", "sql": "sql", "proto": "proto", "terraform": "tf",
}

const callPreCommit = "pre-commit run --files {files}"

// readPreCommit makes a job of each local command that it can, and leaves every
// other hook to one job that calls pre-commit.
func readPreCommit(im *Import, root *yaml.Node) error {
	var config preCommitConfig
	if err := root.Decode(&config); err != nil {
		return err
	}
	var hooks []preCommitHook
	uses := map[string]int{}
	for _, repo := range config.Repos {
		for _, hook := range repo.Hooks {
			if hook.isLocal = repo.Repo == "local"; hook.Stages == nil {
				hook.Stages = config.DefaultStages
			}
			hooks, uses[hook.ID] = append(hooks, hook), uses[hook.ID]+1
		}
	}
	var skipped []string
	for _, hook := range hooks {
		onCommit := hook.Stages == nil || hook.runsOn("commit")
		job, isPlain := hook.job(config)
		switch {
		case !onCommit && (!hook.runsOn("push") || !isPlain):
			im.omit(hook.ID, "it runs only at the stages %s", strings.Join(hook.Stages, ", "))
		case hook.ID == "no-commit-to-branch":
			skipped = append(skipped, hook.ID)
			im.omit(hook.ID, "it checks the branch's name, not the commit")
		// SKIP goes by id, so hooks that share one stay together.
		case strings.Contains(hook.Entry, "discern"), isPlain && (uses[hook.ID] == 1 || !onCommit):
			if onCommit {
				skipped = append(skipped, hook.ID)
			} else if job.Stage == detect.Check {
				job.Stage = detect.Test
			}
			if im.add(hook.ID, job) {
				im.omitSettings(hook.ID, hook.Other)
			}
		default:
			im.calledHooks = append(im.calledHooks, hook.ID)
		}
	}
	if im.calledHooks == nil {
		im.omitSettings("", config.Other)
		return nil
	}
	im.Remark = " pre-commit fails when it has fixed a file, so a second run gives its verdict."
	job := detect.Job{Name: "pre-commit", Stage: detect.Fix, Files: []string{"*"}, Run: callPreCommit + " || " + callPreCommit}
	if skipped != nil {
		job.Env = map[string]string{"SKIP": strings.Join(skipped, ",")}
	}
	im.add(job.Name, job)
	return nil
}

func (h preCommitHook) runsOn(event string) bool {
	return slices.Contains(h.Stages, event) || slices.Contains(h.Stages, "pre-"+event)
}

// job reports false for a hook that only pre-commit can run as it is meant.
func (h preCommitHook) job(config preCommitConfig) (job detect.Job, ok bool) {
	args := append(splitArguments(h.Entry), h.Args...)
	if strings.HasSuffix(h.Language, "script") && len(args) > 0 && !filepath.IsAbs(args[0]) {
		args[0] = "./" + strings.TrimPrefix(args[0], "./")
	}
	job = detect.Job{Name: h.ID, Run: text.ShellWords(args)}
	job.Stage = stageOf(h.ID, job.Run)
	ok = h.isLocal && slices.Contains([]string{"system", "script", "unsupported", "unsupported_script"}, h.Language) && !strings.Contains(h.Entry, `\`)
	if h.PassFilenames != nil && !*h.PassFilenames {
		// Its patterns only say when it may be skipped, which the job's key decides.
		return job, ok
	}
	files, exact := h.files(config)
	job.Run, job.Files = job.Run+" {files}", files
	return job, ok && exact && !h.AlwaysRun
}

func (h preCommitHook) files(config preCommitConfig) (files []string, ok bool) {
	types := slices.DeleteFunc(slices.Clone(h.Types), func(name string) bool { return name == "file" })
	if len(types) > 1 || len(types) > 0 && len(h.TypesOr) > 0 || len(h.ExcludeTypes) > 0 || h.Files != "" && config.Files != "" {
		return nil, false
	}
	var byType []string
	for _, name := range append(types, h.TypesOr...) {
		if extensions[name] == "" {
			return nil, false
		}
		byType = append(byType, mapped(strings.Fields(extensions[name]), func(extension string) string { return "*." + extension })...)
	}
	byName, ok := fromRegexp(cmp.Or(h.Files, config.Files))
	for _, glob := range byName {
		switch dir, isFolder := strings.CutSuffix(glob, "/**"); {
		case byType == nil:
			files = append(files, glob)
		case glob == "*":
			files = append(files, byType...)
		case isFolder && strings.HasPrefix(dir, "/"):
			narrowed, _ := within(dir, byType)
			files = append(files, narrowed...)
		case slices.Contains(byType, "*"+path.Ext(glob)):
			files = append(files, glob)
		default:
			return nil, false
		}
	}
	ok = ok && files != nil
	for _, expression := range []string{config.Exclude, h.Exclude} {
		but, exact := fromRegexp(cmp.Or(expression, "^$"))
		files, ok = append(files, mapped(but, negated)...), ok && exact
	}
	return files, ok
}
