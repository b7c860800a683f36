package detect

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/document"
)

const composerJSON = "composer.json"

// composerScripts has the lines of each script.
func (t Tree) composerScripts(dir string) map[string][]string {
	var manifest struct{ Scripts map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(t.text(path.Join(dir, composerJSON))), &manifest) // Composer says what is wrong.
	scripts := map[string][]string{}
	for name, raw := range manifest.Scripts {
		lines := make([]string, 1)
		if json.Unmarshal(raw, &lines[0]) == nil || json.Unmarshal(raw, &lines) == nil {
			scripts[name] = lines
		}
	}
	return scripts
}

func (t Tree) composerWork(c command, at site) *work {
	first := slices.IndexFunc(c.words[1:], func(word string) bool {
		return !isAmong(word, "run run-script") && !strings.HasPrefix(word, "-")
	}) + 1
	name := c.words[first]
	lines := t.composerScripts(at.dir)[name]
	inner, isNew := at.enter(path.Join(at.dir, composerJSON) + " " + name)
	if lines == nil || !isNew {
		return nil
	}
	w := &work{script: name}
	for _, line := range lines {
		called, isCall := strings.CutPrefix(line, "@")
		if program, _, _ := strings.Cut(called, " "); isCall && !isAmong(program, "php composer") {
			called = "composer " + called
		}
		if !strings.Contains(line, "::") && !strings.HasPrefix(line, "@putenv") {
			w.parts = append(w.parts, t.scriptWork(called+" "+strings.Join(c.raw[first+1:], " "), inner, false))
		}
	}
	return w
}

// rakeWork knows a Rakefile's default task by what that depends on. Rake's other tasks are Ruby, and stay unread.
func (t Tree) rakeWork(c command, at site) *work {
	source := t.text(path.Join(at.dir, "Rakefile"))
	rule := regexp.MustCompile(`(?m)^\s*task[ (]+['":]?default['"]?(?::| *=>) *(?:%[iw])?(.*)`).FindStringSubmatch(source)
	if rule == nil || len(c.words) > 1 {
		return nil
	}
	w := &work{script: "test"}
	inner, _ := at.enter(path.Join(at.dir, "Rakefile"))
	needed, _, _ := strings.Cut(rule[1], "#")
	for _, name := range regexp.MustCompile(`\w[\w:]*`).FindAllString(needed, 16) {
		if name != "do" {
			w.parts = append(w.parts, t.scriptWork("rake "+name, inner, true))
		}
	}
	return w
}

func (t Tree) toxWork(c command, at site) *work {
	w := &work{}
	names := []string{"py"}
	if e := slices.Index(c.words, "-e"); e > 0 && e+1 < len(c.words) {
		names = strings.Split(c.words[e+1], ",")
	}
	for _, name := range names {
		if strings.HasPrefix(name, "py") && strings.Trim(name, "py0123456789.t") == "" {
			w.obstacle = "tox would choose its own Python, and test an installed copy"
		}
		inner, isNew := at.enter(path.Join(at.dir, "tox") + " " + name)
		commands := t.toxCommands(at.dir, name)
		if commands == "" || !isNew {
			return nil
		}
		commands = regexp.MustCompile(`\{posargs:?([^{}]*)\}`).ReplaceAllString(commands, "$1")
		w.script, w.parts = name, append(w.parts, t.scriptWork(commands, inner, true))
	}
	return w
}

// toxCommands are those of an environment, a line each.
func (t Tree) toxCommands(dir, name string) string {
	ini := t.text(path.Join(dir, "tox.ini")) + "\n["
	for _, section := range []string{"[testenv:" + name + "]", "[testenv]"} {
		_, body, _ := strings.Cut(ini, section)
		body, _, _ = strings.Cut(body, "\n[")
		if match := regexp.MustCompile(`(?m)^commands *=(.*(?:\n[ \t].*)*)`).FindStringSubmatch(body); match != nil {
			return match[1]
		}
	}
	// An argument is a string, or a table that stands for those of the command line.
	type environment struct{ Commands [][]any }
	var file struct {
		Tool struct {
			Tox struct {
				Base environment `toml:"env_run_base"`
				Env  map[string]environment
			}
		}
	}
	_ = toml.Unmarshal([]byte(t.text(path.Join(dir, pyproject))), &file) // tox says what is wrong.
	commands := file.Tool.Tox.Env[name].Commands
	if commands == nil {
		commands = file.Tool.Tox.Base.Commands
	}
	var script strings.Builder
	for _, command := range commands {
		for _, arg := range command {
			if word, isWord := arg.(string); isWord {
				script.WriteString(text.ShellQuote(word) + " ")
			}
		}
		script.WriteString("\n")
	}
	return script.String()
}

const preCommitConfig = ".pre-commit-config.yaml"

// hookCommands are what the well-known hooks of pre-commit run.
var hookCommands = map[string]string{"ruff": "ruff check", "ruff-check": "ruff check", "ruff-format": "ruff format"}

// preCommitWork has a part for each hook that runs at a commit.
func (t Tree) preCommitWork(c command, at site) *work {
	content, _ := t.Files(path.Join(at.dir, preCommitConfig))
	root, err := document.Parse(preCommitConfig, content)
	inner, isNew := at.enter(preCommitConfig)
	if err != nil || !isNew {
		return nil
	}
	if !slices.Contains(c.words, "run") {
		return nil
	}
	w := &work{obstacle: rewriting}
	skipped := strings.Split(at.env["SKIP"], ",")
	inner.env = nil
	for _, repo := range document.Items(document.Find(root, "repos")) {
		for _, hook := range document.Items(document.Find(repo, "hooks")) {
			id, stages := document.Find(hook, "id").Value, document.Texts(document.Find(hook, "stages"))
			runsAtCommit := stages == nil || hasAny(stages, "commit pre-commit")
			if !runsAtCommit || slices.Contains(skipped, id) {
				continue
			}
			command := "hook " + text.ShellQuote(id)
			if entry := document.Find(hook, "entry").Value; entry != "" {
				command = entry + " " + text.ShellWords(document.Texts(document.Find(hook, "args")))
			} else if known := hookCommands[id]; known != "" {
				command = known
			}
			w.parts = append(w.parts, t.scriptWork(command, inner, true))
		}
	}
	return w
}
