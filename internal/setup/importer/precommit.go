package importer

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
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
	// InstalledTypes are the hooks that `pre-commit install` sets up.
	InstalledTypes []string `yaml:"default_install_hook_types"`
	Other          settings `yaml:",inline"`
}

const preCommitLooks = "ci minimum_pre_commit_version fail_fast description verbose alias require_serial"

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
	// isShared says that another hook has its id, by which SKIP goes.
	isShared bool
}

// gitHooks are the well-known ones that look at the index or the branch, and not at the files that they are given.
var gitHooks = strings.Fields(`no-commit-to-branch gitleaks gitleaks-system gitleaks-docker trufflehog ggshield
	talisman-commit git-secrets check-added-large-files forbid-new-submodules`)

func readPreCommit(im *Import) error {
	root, err := im.parse()
	if err != nil {
		return err
	}
	var c preCommitConfig
	if err := root.Decode(&c); err != nil {
		return err
	}
	hooks := c.hooks()
	isLater := func(h preCommitHook) bool { return !h.runsAt(atCommit) }
	im.placeCommitHooks(c, slices.DeleteFunc(slices.Clone(hooks), isLater))
	for _, event := range config.HookNames() {
		var there []preCommitHook
		for _, h := range hooks {
			// A hook with no stages of its own is for every event, and the commit's job has it.
			if isLater(h) && h.runsAt(event) {
				there = append(there, h)
			}
		}
		im.placeLaterHooks(c, event, there)
	}
	for _, h := range hooks {
		if !slices.ContainsFunc(config.HookNames(), h.runsAt) {
			im.omit(h.ID, "it runs only at the stages %s", strings.Join(h.Stages, ", "))
		}
	}
	// Another maker's hook names its stages in its own repository.
	if slices.Contains(c.InstalledTypes, "commit-msg") {
		im.Hooks = withCommands(im.Hooks, "commit-msg", callPreCommitAt("commit-msg"))
	}
	im.omitSettings("", c.Other, preCommitLooks+" default_language_version")
	return nil
}

func (c preCommitConfig) hooks() (hooks []preCommitHook) {
	uses := map[string]int{}
	for _, repo := range c.Repos {
		for _, hook := range repo.Hooks {
			hook.isLocal = repo.Repo == "local"
			if hook.Stages == nil {
				hook.Stages = c.DefaultStages
			}
			hooks = append(hooks, hook)
			uses[hook.ID]++
		}
	}
	for i, hook := range hooks {
		hooks[i].isShared = uses[hook.ID] > 1
	}
	return hooks
}

func (h preCommitHook) runsAt(event string) bool {
	// Before version 3.2, three stages had no "pre-".
	isNamed := slices.Contains(h.Stages, event) || slices.Contains(h.Stages, strings.TrimPrefix(event, "pre-"))
	return isNamed || h.Stages == nil
}

const callPreCommit = "pre-commit run --files {files}"

// placeCommitHooks makes a job of each local command that it can, and leaves every other hook to
// one job that calls pre-commit. A command between two of those stays there too, to keep its place.
func (im *Import) placeCommitHooks(c preCommitConfig, hooks []preCommitHook) {
	var skipped []string
	hooks = slices.DeleteFunc(hooks, func(h preCommitHook) bool {
		asksGit := slices.Contains(gitHooks, h.ID)
		if !h.isPlain(c) && !h.isShared {
			asksGit = asksGit || im.tree.TraitsOf(detect.Job{Run: h.Entry + " " + text.ShellWords(h.Args)}).AsksGit
		}
		isOwn := callsDiscern(h.Entry)
		if isOwn {
			im.omit(h.ID, "it runs git discern itself")
		} else if asksGit {
			im.Hooks = withCommands(im.Hooks, atCommit, "pre-commit run "+text.ShellQuote(h.ID))
		}
		if isOwn || asksGit {
			skipped = append(skipped, h.ID)
		}
		return isOwn || asksGit
	})
	first, last := len(hooks), -1
	for i, h := range hooks {
		if h.isShared || im.needsPreCommit(c, h) {
			first, last = min(first, i), i
		}
	}
	var steps []*step
	rest := &step{label: preCommit, mayFix: true, isManager: true}
	for i, h := range hooks {
		if i == first {
			steps = append(steps, rest)
		} else if i < first || i > last {
			steps, skipped = append(steps, im.preCommitStep(c, h)), append(skipped, h.ID)
		}
	}
	rest.job = detect.Job{Name: preCommit, Files: []string{"*"}, Run: callPreCommit + " || " + callPreCommit}
	if skipped != nil {
		rest.job.Env = map[string]string{"SKIP": strings.Join(unique(skipped), ",")}
	}
	if last >= 0 {
		im.Remark = " pre-commit fails when it has fixed a file, so a second run gives its verdict."
	}
	im.place(atCommit, inSequence(steps))
}

func (im *Import) placeLaterHooks(c preCommitConfig, event string, hooks []preCommitHook) {
	needsPreCommit := func(h preCommitHook) bool { return im.needsPreCommit(c, h) }
	switch {
	case len(hooks) == 0:
	case event == atPush && !slices.ContainsFunc(hooks, needsPreCommit):
		var steps []*step
		for _, h := range hooks {
			steps = append(steps, im.preCommitStep(c, h))
		}
		im.place(event, inSequence(steps))
	default:
		im.Hooks = withCommands(im.Hooks, event, callPreCommitAt(event))
	}
}

func (im *Import) needsPreCommit(c preCommitConfig, h preCommitHook) bool {
	if !h.isPlain(c) || im.missesFiles(h) {
		return true
	}
	files, _ := h.files(c)
	_, isExact := exactly(im.tree, files)
	return h.takesFiles() && !isExact
}

// callPreCommitAt is what the hook that `pre-commit install` writes would run.
func callPreCommitAt(event string) string {
	return "pre-commit hook-impl --config=.pre-commit-config.yaml --hook-type=" + event + ` --hook-dir=/dev/null -- "$@"`
}

func (h preCommitHook) takesFiles() bool { return h.PassFilenames == nil || *h.PassFilenames }

// isPlain is false for a hook that only pre-commit can run as it is meant.
func (h preCommitHook) isPlain(c preCommitConfig) bool {
	isCommand := slices.Contains([]string{"system", "script", "unsupported", "unsupported_script"}, h.Language)
	if !h.isLocal || !isCommand {
		return false
	}
	if strings.Contains(h.Entry, `\`) || strings.Contains(h.Entry+strings.Join(h.Args, " "), "PRE_COMMIT") {
		return false
	}
	_, isExact := h.files(c)
	if !h.takesFiles() {
		return true
	}
	return isExact && !h.AlwaysRun
}

func (im *Import) preCommitStep(c preCommitConfig, h preCommitHook) *step {
	args := append(splitArguments(h.Entry), h.Args...)
	if strings.HasSuffix(h.Language, "script") && len(args) > 0 && !filepath.IsAbs(args[0]) {
		args[0] = "./" + strings.TrimPrefix(args[0], "./")
	}
	s := &step{label: h.ID, job: detect.Job{Name: h.ID, Run: text.ShellWords(args)}}
	im.omitSettings(h.ID, h.Other, preCommitLooks)
	files, isExact := h.files(c)
	if isExact {
		files, isExact = exactly(im.tree, files)
	}
	isNarrowed := h.Files != "" || len(h.typeNames()) > 0
	switch {
	case h.takesFiles():
		s.job.Run, s.job.Files = s.job.Run+" {files}", files
		if len(h.typeNames()) > 0 {
			im.omit(h.ID+": types", "the job goes by extensions, and pre-commit also by some names and by a script's first line")
		}
	case h.AlwaysRun:
	case isNarrowed && isExact:
		// Its patterns say when it runs.
		s.job.Files = files
	}
	return s
}

func (h preCommitHook) typeNames() []string {
	return slices.DeleteFunc(slices.Concat(h.Types, h.TypesOr), func(name string) bool { return name == "file" })
}

func (h preCommitHook) files(c preCommitConfig) (files []string, ok bool) {
	types := slices.DeleteFunc(slices.Clone(h.Types), func(name string) bool { return name == "file" })
	hasTwoExpressions := h.Files != "" && c.Files != ""
	isIntersection := hasTwoExpressions || len(types)+min(len(h.TypesOr), 1) > 1
	if isIntersection || len(h.ExcludeTypes) > 0 {
		return nil, false
	}
	var byType []string
	for _, name := range h.typeNames() {
		if fileTypes[name].extensions == "" {
			return nil, false
		}
		for extension := range strings.FieldsSeq(fileTypes[name].extensions) {
			byType = append(byType, "*."+extension)
		}
	}
	byName, ok := fromRegexp(cmp.Or(h.Files, c.Files))
	for _, glob := range byName {
		switch dir, isFolder := strings.CutSuffix(glob, "/**"); {
		case byType == nil, slices.Contains(byType, "*"+path.Ext(glob)):
			files = append(files, glob)
		case glob == "*":
			files = append(files, byType...)
		case isFolder && strings.HasPrefix(dir, "/"):
			narrowed, _ := within(dir, byType)
			files = append(files, narrowed...)
		default:
			return nil, false
		}
	}
	ok = ok && files != nil
	for _, expression := range []string{c.Exclude, h.Exclude} {
		but, isExact := fromRegexp(cmp.Or(expression, "^$"))
		files, ok = append(files, mapped(but, negated)...), ok && isExact
	}
	return files, ok
}
