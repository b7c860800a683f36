package detect

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/ci"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

const pyproject = "pyproject.toml"

var ruffConfigs = []string{"ruff.toml", ".ruff.toml"}

func pythonJobs(t Tree, _ []Job) []Job {
	if !t.has(pyproject, "setup.py", "setup.cfg", "requirements.txt", "pytest.ini") {
		return nil
	}
	run := ""
	if t.has("uv.lock") {
		run = "uv run --frozen" + uvFlags(t.Files) + " "
	} else if t.has("poetry.lock") {
		run = "poetry run "
	}
	members, isAll := t.members(workspace.UV)
	members = slices.DeleteFunc(members, func(dir string) bool { return dir == workspace.Root })
	tools := pythonTools(t.Files)
	for _, dir := range members {
		// One ruff at the root finds each member's config.
		if slices.Contains(pythonTools(t.sub(dir).Files), "ruff") {
			tools = append(tools, "ruff")
		}
	}
	jobs := pythonLinters(t, tools, run)
	for _, dir := range members {
		if sub := t.sub(dir); slices.Contains(pythonTools(sub.Files), "mypy") {
			jobs = append(jobs, Job{Name: "typecheck-" + path.Base(dir), Stage: Check, Dir: dir, Run: run + mypyCommand(sub)})
		}
	}
	test := Job{Name: "test", Stage: Test, Run: run + "python3 -B -m pytest -p no:cacheprovider"}
	var tested []string
	hasOwnTests := len(members) == 0 || t.has("tests", "test", "conftest.py")
	if hasOwnTests && slices.Contains(tools, "pytest") {
		jobs = append(jobs, test)
		// With no testpaths, the root's run gathers the members' tests too.
		if tested = readPyproject(t.Files).Tool.Pytest.Options.Testpaths; tested == nil {
			return jobs
		}
	}
	return Join(jobs, memberTests(t, test, members, tested, isAll), "packages")
}

// memberTests runs the tests of each member of uv that the root's testpaths leave out.
func memberTests(t Tree, test Job, members, testpaths []string, isAll bool) []Job {
	test.IfExists = testFiles["pytest"]
	test.Each = []string{eachWorkspace, "!."}
	var dirs []string
	for _, dir := range members {
		isTested := slices.ContainsFunc(testpaths, func(tested string) bool {
			top, _, _ := strings.Cut(tested, "*")
			return strings.HasPrefix(dir, top) || strings.HasPrefix(tested, dir+"/")
		})
		if isTested {
			test.Each = append(test.Each, "!"+pattern.Literal(dir)[1:])
		} else if len(pattern.Compile(test.IfExists).Filter(t.sub(dir).Paths())) > 0 {
			dirs = append(dirs, dir)
		}
	}
	if dirs == nil {
		return nil
	}
	if !isAll {
		test.Each = eachOf(dirs, false)
	}
	return []Job{test}
}

func pythonLinters(t Tree, tools []string, run string) (jobs []Job) {
	format := Job{Name: "format", Stage: Check, Files: []string{"*.py", "*.pyi"}, PerFile: true}
	// A config may extend any TOML file. It is one pattern, since each that matches no file gets a hint.
	format.Inputs = []string{"{*.toml,.gitignore,.ignore,.python-version}"}
	onAll := func() { format.Files, format.Inputs, format.PerFile = nil, nil, false }
	given := "{files}"
	if slices.Contains(tools, "black") {
		// Black checks a file that is named, whatever its config leaves out.
		if black := readPyproject(t.Files).Tool.Black; black.Exclude+black.MoreExcluded+black.Include != "" {
			onAll()
			given = "."
		}
		format.Run = run + "black --check " + given
		jobs = append(jobs, format)
	}
	if slices.Contains(tools, "ruff") {
		// Files that are named would be checked even if `include` leaves them out.
		files, given := []string{"*.py", "*.pyi", "*.ipynb"}, "--force-exclude {files}"
		ruff := readPyproject(t.Files).Tool.Ruff
		format.Files = files
		hasInclude := ruff.Include != nil || ruff.MoreIncluded != nil
		if hasInclude || t.mention("include", ruffConfigs...) {
			onAll()
			files, given = nil, "."
		}
		if format.Run = run + "ruff format --check --no-cache " + given; jobs == nil && formatsWithRuff(t) {
			jobs = append(jobs, format)
		}
		lint := run + "ruff check --no-fix --no-cache " + given
		jobs = append(jobs, Job{Name: "lint", Stage: Check, Run: lint, Files: files})
	}
	if slices.Contains(tools, "mypy") {
		jobs = append(jobs, Job{Name: "typecheck", Stage: Check, Run: run + mypyCommand(t)})
	}
	return jobs
}

func mypyCommand(t Tree) string {
	const command = "mypy --cache-dir=/dev/null"
	if mypy := readPyproject(t.Files).Tool.Mypy; mypy.Files != nil || mypy.Packages != nil {
		return command
	}
	if t.mention("\nfiles", "mypy.ini") {
		return command
	}
	return command + " ."
}

// onWorkingTree puts the project's sources first on the path of its tests, which would otherwise
// import a copy that was installed earlier.
func (t Tree) onWorkingTree(job Job) Job {
	w := t.workOf(job)
	var folders, assignments []string
	for _, c := range w.calls() {
		if !strings.HasPrefix(c.tool, "pytest") {
			continue
		}
		// Compiled files that Git does not ignore would cost the receipt.
		if job.origin != byDefault && !t.IsIgnored(c.dir, "tests/__pycache__/a.pyc") {
			assignments = []string{"PYTHONDONTWRITEBYTECODE=1"}
		}
		if c.env["PYTHONPATH"] != "" {
			continue
		}
		// A job for each package has one command, which runs in each folder.
		below := ""
		if job.Each == nil {
			below, _ = filepath.Rel(path.Clean(job.Dir), c.dir)
		}
		for _, source := range sourceFolders(t.sub(c.dir), c) {
			if folder := path.Join("$PWD", below, source); !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	if folders != nil && !strings.Contains(job.Run, "PYTHONPATH") {
		assignments = append(assignments, `PYTHONPATH="`+strings.Join(folders, ":")+`${PYTHONPATH:+:$PYTHONPATH}"`)
	}
	if assignments == nil {
		return job
	}
	assignment := strings.Join(assignments, " ")
	if job.Each == nil && len(w.parts) > 1 {
		assignment = "export " + assignment + " &&"
	}
	job.Run = assignment + " " + job.Run
	return job
}

// sourceFolders lists those that hold a project's packages, and that the tests would not find by themselves.
func sourceFolders(t Tree, tests *call) (folders []string) {
	manifests := t.text(pyproject) + t.text("setup.cfg") + t.text("setup.py")
	for _, folder := range []string{"src", "lib", "python"} {
		isPython := func(name string) bool { return path.Ext(name) == ".py" }
		isNamed := strings.Contains(manifests, `"`+folder+`"`) || strings.Contains(manifests, "= "+folder)
		if folder != "src" && !isNamed {
			continue
		}
		// A folder that is itself a package is imported by its own name.
		if slices.ContainsFunc(t.below(folder+"/"), isPython) && !t.has(folder+"/__init__.py") {
			folders = append(folders, folder)
		}
	}
	findsRoot := tests.isModule || t.has("uv.lock", "poetry.lock")
	if folders == nil && !findsRoot {
		return []string{"."}
	}
	return folders
}

// PipInstall is the command for a Python project that has no lockfile, or "".
func PipInstall(files Files) string {
	if Install(files) != nil {
		return ""
	}
	var args []string
	if files.mention("[project]", pyproject) || files.has("setup.py") {
		args = append(args, "-e .")
	}
	const lists = "requirements.txt requirements-dev.txt requirements-test.txt dev-requirements.txt"
	for name := range strings.FieldsSeq(lists) {
		if files.has(name) {
			args = append(args, "-r "+name)
		}
	}
	if args == nil {
		return ""
	}
	return "python3 -m venv .venv && .venv/bin/pip install " + strings.Join(append(args, pythonTools(files)...), " ")
}

func pythonTools(files Files) (tools []string) {
	if files.has(ruffConfigs...) || files.mention("[tool.ruff", pyproject) {
		tools = append(tools, "ruff")
	}
	if files.mention("[tool.black", pyproject) {
		tools = append(tools, "black")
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
	scripts := []string{preCommitConfig, "tox.ini", "noxfile.py", "justfile", ci.GitLabFile}
	scripts = slices.Concat(scripts, makefiles, t.below(ci.WorkflowsDir), t.below("scripts/"))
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
		Mypy   struct{ Files, Packages any }
		Pytest struct {
			Options struct{ Testpaths []string } `toml:"ini_options"`
		}
		Black struct {
			Exclude, Include string
			MoreExcluded     string `toml:"extend-exclude"`
		}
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
