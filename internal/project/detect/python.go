package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/base/text"
)

const pyproject = "pyproject.toml"

var ruffConfigs = []string{"ruff.toml", ".ruff.toml"}

func pythonJobs(t Tree, _ []Job) (jobs []Job) {
	if !t.has(pyproject, "setup.py", "setup.cfg", "requirements.txt", "pytest.ini") {
		return nil
	}
	run, tools := "", pythonTools(t.Files)
	if t.has("uv.lock") {
		run = "uv run --frozen" + uvFlags(t.Files) + " "
	} else if t.has("poetry.lock") {
		run = "poetry run "
	}
	if slices.Contains(tools, "ruff") {
		// Files that are named would be checked even if `include` leaves them out.
		files, given := []string{"*.py", "*.pyi", "*.ipynb"}, "--force-exclude {files}"
		// Ruff looks at the other modules to sort imports, and a config may extend any TOML file.
		// It is one pattern, since each that matches no file gets a hint.
		inputs := []string{"{*.py,*.pyi,*.ipynb,*.toml,.gitignore,.ignore,.python-version}"}
		if ruff := readPyproject(t.Files).Tool.Ruff; ruff.Include != nil || ruff.MoreIncluded != nil || t.mention("include", ruffConfigs...) {
			files, inputs, given = nil, nil, "."
		}
		if formatsWithRuff(t) {
			jobs = append(jobs, Job{Name: "format", Stage: Check, Run: run + "ruff format --check --no-cache " + given, Files: files, Inputs: inputs})
		}
		jobs = append(jobs, Job{Name: "lint", Stage: Check, Run: run + "ruff check --no-fix --no-cache " + given, Files: files, Inputs: inputs})
	}
	if slices.Contains(tools, "mypy") {
		command := "mypy --cache-dir=/dev/null ."
		if mypy := readPyproject(t.Files).Tool.Mypy; mypy.Files != nil || mypy.Packages != nil || t.mention("\nfiles", "mypy.ini") {
			command = strings.TrimSuffix(command, " .")
		}
		jobs = append(jobs, Job{Name: "typecheck", Stage: Check, Run: run + command})
	}
	if slices.Contains(tools, "pytest") {
		jobs = append(jobs, Job{Name: "test", Stage: Test, Run: run + "python3 -B -m pytest -p no:cacheprovider"})
	}
	return jobs
}

func pythonTools(files Files) (tools []string) {
	if files.has(ruffConfigs...) || files.mention("[tool.ruff", pyproject) {
		tools = append(tools, "ruff")
	}
	if files.has("mypy.ini") || files.mention("[tool.mypy", pyproject) {
		tools = append(tools, "mypy")
	}
	if files.has("tests", "test", "pytest.ini", "conftest.py") || files.mention("pytest", pyproject, "setup.cfg", "requirements.txt") {
		tools = append(tools, "pytest")
	}
	return tools
}

// formatsWithRuff is false for a project that has another formatter, or whose
// own scripts only lint with ruff. Its files would fail a check that it never chose.
func formatsWithRuff(t Tree) bool {
	if t.mention("[tool.ruff.format", pyproject) || t.mention("[format", ruffConfigs...) {
		return true
	}
	scripts := slices.Concat([]string{".pre-commit-config.yaml", "tox.ini", "noxfile.py", "justfile"}, makefiles, t.below(workflowsDir), t.below("scripts/"))
	if all := slices.Concat(scripts, []string{pyproject}); t.mention("ruff format", all...) || t.mention("ruff-format", all...) {
		return true
	}
	return !t.mention("ruff", scripts...) && !t.mention("[tool.black", pyproject) && !t.mention("[tool.yapf", pyproject) && !t.mention("black", scripts...)
}

// A requirement is a string, or in a group a table that includes another group.
type requirement = any

type pyprojectFile struct {
	Project struct {
		Dependencies []requirement
		Extras       map[string][]requirement `toml:"optional-dependencies"`
	}
	Groups map[string][]requirement `toml:"dependency-groups"`
	Tool   struct {
		Mypy struct{ Files, Packages any }
		Ruff struct {
			Include      []string
			MoreIncluded []string `toml:"extend-include"`
		}
		UV struct {
			Dev []requirement `toml:"dev-dependencies"`
			// DefaultGroups is a list, or "all".
			DefaultGroups any `toml:"default-groups"`
			Workspace     *struct{}
		}
	}
}

// readPyproject leaves it to the project's tools to say what is wrong with the file.
func readPyproject(files Files) (file pyprojectFile) {
	_ = toml.Unmarshal([]byte(files.text(pyproject)), &file)
	return file
}

// uvFlags select the extras and groups that hold the tools. Every job gets the
// same, so that none changes the environment under another.
func uvFlags(files Files) string {
	file := readPyproject(files)
	uv := file.Tool.UV
	installed := slices.Concat(file.Project.Dependencies, uv.Dev)
	for name, group := range file.Groups {
		if listed, _ := uv.DefaultGroups.([]any); uv.DefaultGroups == "all" || uv.DefaultGroups == nil && name == "dev" || slices.Contains(listed, any(name)) {
			installed = append(installed, group...)
		}
	}
	flags := ""
	if uv.Workspace != nil {
		flags = " --all-packages"
	}
	for _, tool := range pythonTools(files) {
		for _, from := range []struct {
			flag  string
			lists map[string][]requirement
		}{{"--group", file.Groups}, {"--extra", file.Project.Extras}} {
			// The shortest name is the plain one: "test" before "test-all" and "integration".
			for _, name := range slices.SortedFunc(maps.Keys(from.lists), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
				if !requires(installed, tool) && requires(from.lists[name], tool) {
					flags, installed = flags+" "+from.flag+" "+text.ShellQuote(name), append(installed, from.lists[name]...)
				}
			}
		}
	}
	return flags
}

// requires takes a plugin such as pytest-cov for its tool, which it brings along.
func requires(list []requirement, tool string) bool {
	return slices.ContainsFunc(list, func(item requirement) bool {
		spelled, _ := item.(string)
		rest, found := strings.CutPrefix(strings.ToLower(spelled), tool)
		return found && (rest == "" || strings.ContainsAny(rest[:1], " <>=!~[;@") || tool == "pytest" && rest[0] == '-')
	})
}
