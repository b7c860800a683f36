package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

func init() { commands["action"] = runAction }

// An action is the part of action.yml that a runner needs for its shell steps.
type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []actionStep }
}

type actionStep struct {
	Name, Run string
	Env       map[string]string
	Dir       string `yaml:"working-directory"`
}

// runAction is `[!] action INPUT=VALUE…`: run the shell steps of action.yml here, as a runner would,
// until one fails. Only what the action installs is on PATH. The runner's files lie in $WORK/runner.
func runAction(ts *testscript.TestScript, negated bool, args []string) {
	var a action
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(sourceDir, "action.yml"))), &a))
	values := map[string]string{"github.action_ref": ts.Getenv("ACTION_REF"), "github.action_repository": ""}
	for name, input := range a.Inputs {
		values["inputs."+name] = input.Default
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		values["inputs."+name] = value
	}
	expand := func(text string) string {
		return regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(expression string) string {
			value, isKnown := values[strings.Trim(expression, "${} ")]
			if !isKnown {
				ts.Fatalf("a shell step uses %s", expression)
			}
			return value
		})
	}
	runner := newRunner(ts)
	var err error
	for _, step := range a.Runs.Steps {
		if step.Run == "" || err != nil {
			continue
		}
		if strings.Contains(step.Run, "${{") {
			ts.Fatalf("the step %q has an expression in its script, where text would become code", step.Name)
		}
		words := runner.variables(ts)
		for name, value := range step.Env {
			words = append(words, name+"="+expand(value))
		}
		const inDir = `cd "$0" && exec bash --noprofile --norc -eo pipefail -c "$1"`
		err = ts.Exec("env", append(words, "sh", "-c", inDir, ts.MkAbs(expand(step.Dir)), step.Run)...)
	}
	if (err != nil) != negated {
		ts.Fatalf("the action ended with: %v", err)
	}
}

// A runner is the folder with the files through which steps talk to each other.
type runner string

func newRunner(ts *testscript.TestScript) runner {
	dir := filepath.Join(ts.Getenv("WORK"), "runner")
	ts.Check(os.RemoveAll(dir))
	ts.Check(os.Mkdir(dir, 0o755))
	for _, name := range []string{"path", "env", "output", "summary"} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	return runner(dir)
}

func (r runner) variables(ts *testscript.TestScript) []string {
	dir := string(r)
	path := append(strings.Fields(ts.ReadFile(dir+"/path")), pathWithoutTools(ts))
	return append(strings.Fields(ts.ReadFile(dir+"/env")),
		"PATH="+strings.Join(path, ":"), "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH="+sourceDir, "RUNNER_TEMP="+dir,
		"GITHUB_PATH="+dir+"/path", "GITHUB_ENV="+dir+"/env", "GITHUB_OUTPUT="+dir+"/output",
		"GITHUB_STEP_SUMMARY="+dir+"/summary",
	)
}
