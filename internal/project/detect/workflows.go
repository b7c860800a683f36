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
	Jobs map[string]struct {
		Uses  string
		Steps []workflowStep
	}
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
			for _, step := range job.Steps {
				missing = append(missing, step.notIn(c)...)
			}
			if len(missing) > 0 && w.checksCommits() {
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

// notIn lists what the step does, but for what readies a machine or what the jobs do.
func (s workflowStep) notIn(c coverage) (missing []string) {
	if action, _, _ := strings.Cut(s.Uses, "@"); action != "" {
		isSetup := hasAny(nameParts(action), "checkout setup cache install toolchain artifact codecov coveralls coverallsapp")
		isLinter := strings.HasPrefix(action, "golangci/") && c.runs("golangci-lint")
		if !isSetup && !isLinter {
			return []string{action}
		}
	}
	for _, words := range simpleCommands(s.Run) {
		isPlumbing := hasAny(words[:1], "echo printf cd mkdir cp export set corepack wget tar tee fi done esac") || len(words) == 1 && hasAny(words, "then else do") || hasAny(words, "apt-get apt brew") ||
			readiesTools(words)
		// After a cd, the same words are another check.
		isElsewhere := s.Dir != "" || strings.Contains(s.Run, "cd ")
		if !isPlumbing && (isElsewhere || !c.hasCommand(words)) {
			missing = append(missing, strings.Join(words[:min(len(words), 8)], " "))
		}
	}
	return missing
}

// installers has, for each program, the subcommands that only install or tell its version.
var installers = map[string]string{
	"npm": "install i ci", "pnpm": "install i", "yarn": "install", "bun": "install i ci", "deno": "install",
	"pip": "install", "pip3": "install", "pipx": "install", "uv": "sync", "poetry": "install sync", "pdm": "install sync",
	"pipenv": "install sync", "conda": "install", "mamba": "install", "micromamba": "install",
	"go": "install version", "cargo": "install", "rustup": "install", "gem": "install", "bundle": "install",
	"composer": "install i", "mise": "install i", "asdf": "install", "choco": "install",
}

func readiesTools(words []string) bool {
	return len(words) > 1 && (words[1] == "--version" || hasAny(words[1:2], installers[path.Base(words[0])]))
}
