package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/base/text"
)

const workflowsDir = ".github/workflows/"

// A workflow is one of GitHub Actions.
type workflow struct {
	On   yaml.Node
	Jobs map[string]workflowJob
}

type workflowJob struct {
	Uses, If string
	Strategy yaml.Node
	Steps    []workflowStep
}

type workflowStep struct {
	Run, Uses string
	Dir       string `yaml:"working-directory"`
}

// workflowsLeftOut names each job of the CI that does anything which the gate does not.
func workflowsLeftOut(t Tree, c coverage) (all []Omission) {
	const mostBytes = 1 << 20
	for _, name := range t.below(workflowsDir) {
		if path.Ext(name) != ".yml" && path.Ext(name) != ".yaml" {
			continue
		}
		var w workflow
		if source := t.text(name); len(source) > mostBytes || yaml.Unmarshal([]byte(source), &w) != nil {
			all = append(all, Omission{name, "every job", "the workflow cannot be read"})
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
			job := w.Jobs[id]
			var missing []string
			if job.Uses != "" && !strings.HasPrefix(job.Uses, "./") {
				missing = append(missing, job.Uses)
			}
			for _, step := range job.expandedSteps() {
				missing = append(missing, step.notIn(c)...)
			}
			if len(missing) > 0 && w.checksCommits() && !job.isForTags() {
				all = append(all, Omission{name, id, "CI also runs: " + text.Names(slices.Compact(missing))})
			}
		}
	}
	return all
}

// checksCommits is false for a workflow that runs only on tags, a schedule or the like.
func (w workflow) checksCommits() bool {
	events := append([]*yaml.Node{&w.On}, w.On.Content...)
	return slices.ContainsFunc(events, func(event *yaml.Node) bool {
		var on struct {
			Push struct{ Tags, Branches yaml.Node }
		}
		isTagsOnly := w.On.Decode(&on) == nil && !on.Push.Tags.IsZero() && on.Push.Branches.IsZero()
		return hasAny([]string{event.Value}, "pull_request pull_request_target merge_group workflow_call") || event.Value == "push" && !isTagsOnly
	})
}

func (j workflowJob) isForTags() bool {
	return strings.Contains(j.If, "startsWith(github.ref, 'refs/tags/") && !strings.ContainsAny(j.If, "!|")
}

// expandedSteps has a step once for each value of the matrix that its command names.
func (j workflowJob) expandedSteps() []workflowStep {
	const mostSteps, mostBytes = 256, 64 << 10
	var strategy struct{ Matrix map[string]yaml.Node }
	_ = j.Strategy.Decode(&strategy) // An expression in its place stays unexpanded.
	var included []map[string]yaml.Node
	if list, found := strategy.Matrix["include"]; found && list.Decode(&included) != nil {
		return j.Steps
	}
	steps := j.Steps
	for _, name := range slices.Sorted(maps.Keys(strategy.Matrix)) {
		var values []string
		if list := strategy.Matrix[name]; list.Decode(&values) != nil {
			continue
		}
		for _, more := range included {
			if value := more[name].Value; value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		var expanded []workflowStep
		for _, step := range steps {
			run, mark := strings.ReplaceAll(step.Run, "${{matrix."+name+"}}", "${{ matrix."+name+" }}"), "${{ matrix."+name+" }}"
			uses := strings.Count(run, mark)
			if uses == 0 || len(values) == 0 || len(expanded)+len(values) > mostSteps || len(run)+uses*len(strings.Join(values, "")) > mostBytes {
				expanded = append(expanded, step)
				continue
			}
			for _, value := range values {
				step.Run = strings.ReplaceAll(run, mark, value)
				expanded = append(expanded, step)
			}
		}
		steps = expanded
	}
	return steps
}

// notIn lists what the step does, but for what readies a machine or what the jobs do.
func (s workflowStep) notIn(c coverage) (missing []string) {
	if action, _, _ := strings.Cut(s.Uses, "@"); action != "" {
		isSetup := hasAny(nameParts(action), "checkout setup cache install toolchain artifact codecov coveralls coverallsapp labeler releaser") ||
			action == "re-actors/alls-green"
		isLinter := strings.HasPrefix(action, "golangci/") && c.runs("golangci-lint")
		if !isSetup && !isLinter {
			return []string{action}
		}
	}
	// After a cd, the same words are another check.
	isElsewhere := s.Dir != "" || strings.Contains(s.Run, "cd ")
	for _, command := range commandTexts(strings.NewReplacer("2>&1", "", ">&2", "").Replace(s.Run)) {
		shown := strings.Fields(command)
		for len(shown) > 0 && hasAny(shown[:1], "if elif then else do fi done esac { } sudo") {
			shown = shown[1:]
		}
		if words := shellWords(strings.Join(shown, " ")); len(words) > 0 && !isPlumbing(command, words) && (isElsewhere || !c.hasCommand(words)) {
			missing = append(missing, strings.Join(shown[:min(len(shown), 8)], " "))
		}
	}
	return missing
}

// isPlumbing knows the commands that check nothing.
func isPlumbing(command string, words []string) bool {
	// A test or an assignment can be a check only through a command inside it.
	isInert := (hasAny(words[:1], "[ [[ case for") || len(strings.Fields(command)) == 1 && strings.Contains(words[0], "=")) &&
		!strings.Contains(command, "$(") && !strings.Contains(command, "`")
	return isInert || hasAny(words[:1], "echo printf cd mkdir cp export set corepack wget tar tee tzutil") || hasAny(words, "apt-get apt brew") || readiesTools(words)
}

// installers has, for each program, the subcommands that only install, configure or tell its version.
var installers = map[string]string{
	"npm": "install i ci config", "pnpm": "install i ci config", "yarn": "install config", "git": "config", "bun": "install i ci", "deno": "install",
	"pip": "install", "pip3": "install", "pipx": "install", "uv": "sync venv", "poetry": "install sync", "pdm": "install sync",
	"pipenv": "install sync", "conda": "install", "mamba": "install", "micromamba": "install",
	"go": "install get version", "cargo": "install", "rustup": "install", "gem": "install", "bundle": "install",
	"composer": "install i", "mise": "install i", "asdf": "install", "choco": "install",
}

func readiesTools(words []string) bool {
	// As in `uv pip install` and `python -m pip install`.
	if at := slices.Index(words, "pip"); at == 1 && words[0] == "uv" || at == 2 && words[1] == "-m" {
		words = words[at:]
	}
	return len(words) > 1 && (words[1] == "--version" || hasAny(words[1:2], installers[path.Base(words[0])]))
}
