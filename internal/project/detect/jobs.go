package detect

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/smallfile"
)

// Files gives the content of a path from a project's root. A directory is
// found, with no content.
type Files func(path string) (content []byte, found bool)

// OnDisk reads the project at root.
func OnDisk(root string) Files {
	return func(path string) ([]byte, bool) {
		path = filepath.Join(root, path)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return nil, err == nil
		}
		content, err := smallfile.Read(path, smallfile.MaxBytes)
		return content, err == nil
	}
}

func (f Files) has(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, found := f(path)
		return found
	})
}

func (f Files) mention(word string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := f(path)
		return bytes.Contains(content, []byte(word))
	})
}

// A Job is a check that neither rewrites a file nor leaves one.
type Job struct {
	Name  string
	Stage string
	Run   string
}

// Jobs proposes the gate for a project. Where two stacks offer a job of one
// name, the second gets the stack's name as a suffix.
func Jobs(files Files) []Job {
	var jobs []Job
	for _, stack := range Stacks() {
		if !files.has(stack.Markers...) || stack.Name == "make" && len(jobs) > 0 {
			continue
		}
		for _, job := range stack.jobs(files) {
			if slices.ContainsFunc(jobs, func(other Job) bool { return other.Name == job.Name }) {
				job.Name += "-" + stack.Name
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// TOML writes jobs as the [jobs] table of a config.
func TOML(jobs []Job) string {
	var out strings.Builder
	out.WriteString("[jobs]\n")
	for _, job := range jobs {
		run := fmt.Sprintf("%q", job.Run)
		if slices.Contains([]string{"build", "lint", "typecheck", "test"}, job.Name) {
			fmt.Fprintf(&out, "%s = %s\n", job.Name, run)
		} else {
			fmt.Fprintf(&out, "%s = { stage = %q, run = %s }\n", job.Name, job.Stage, run)
		}
	}
	return out.String()
}

func goJobs(Files) []Job {
	return []Job{
		{"build", "build", "go build -o /dev/null ./..."},
		// gofmt -l exits 0 whatever it finds, so any line of output is the failure.
		{"format", "check", "! gofmt -l . 2>&1 | grep -Ev '(^|/)(vendor|testdata|node_modules)/' | sed 's/$/: needs gofmt -w/' | grep ."},
		{"lint", "check", "go vet ./..."},
		{"test", "test", "go test ./..."},
	}
}

func nodeJobs(files Files) []Job {
	manifest, err := readPackage(files, "package.json")
	if err != nil {
		// Let npm say what is wrong, sooner than drop the project's tests.
		return []Job{{"test", "test", "npm test"}}
	}
	manager := manifest.manager(files)
	var jobs []Job
	offer := func(name, stage, prefix string, scripts ...string) {
		for _, script := range scripts {
			if manifest.Scripts[script] == "" || !manifest.Scripts.onlyCheck(script) {
				continue
			}
			run := prefix + manager + " run "
			if manager == "npm" && !manifest.Scripts.onlyCheck("pre"+script, "post"+script) {
				run += "--ignore-scripts "
			}
			jobs = append(jobs, Job{name, stage, run + script})
			return
		}
	}
	offer("format", "check", "", "format:check", "check-format", "fmt:check", "prettier:check")
	offer("lint", "check", "", "lint:check", "lint")
	offer("typecheck", "check", "", "typecheck", "type-check", "check-types")
	// With CI set, test runners neither watch nor write snapshots.
	checks := len(jobs)
	offer("test", "test", "CI=true ", "test", "test:ci")
	// A gate without the project's tests would be a false green. If they do
	// rewrite a file, the receipt is withheld and that is said.
	if test := manifest.Scripts["test"]; len(jobs) == checks && test != "" && !strings.Contains(test, noTests) {
		jobs = append(jobs, Job{"test", "test", "CI=true " + manager + " run test"})
	}
	return jobs
}

// noTests is in the script that `npm init` writes.
const noTests = "no test specified"

// packageScripts are those of a package.json, by name.
type packageScripts map[string]string

// onlyCheck reports whether the named scripts, and those that they call, neither
// rewrite files nor keep watching them.
func (s packageScripts) onlyCheck(names ...string) bool {
	for i := 0; i < len(names); i++ {
		script := s[names[i]]
		if strings.Contains(script, noTests) || strings.Contains(script, "prettier -w") {
			return false
		}
		previous := ""
		for word := range strings.FieldsSeq(script) {
			if slices.Contains([]string{"--fix", "--write", "--apply", "--watch", "--watchAll"}, word) {
				return false
			}
			if slices.Contains([]string{"run", "npm", "pnpm", "yarn"}, previous) && s[word] != "" && !slices.Contains(names, word) {
				names = append(names, word)
			}
			previous = word
		}
	}
	return true
}

func cargoJobs(files Files) []Job {
	locked := ""
	if files.has("Cargo.lock") {
		locked = " --locked"
	}
	return []Job{{"format", "check", "cargo fmt --all --check"}, {"test", "test", "cargo test --workspace" + locked}}
}

func pythonJobs(files Files) []Job {
	run := ""
	if files.has("uv.lock") {
		run = "uv run --frozen "
	} else if files.has("poetry.lock") {
		run = "poetry run "
	}
	var jobs []Job
	if files.has("ruff.toml", ".ruff.toml") || files.mention("[tool.ruff", "pyproject.toml") {
		jobs = append(jobs, Job{"lint", "check", run + "ruff check --no-fix --no-cache ."})
	}
	if files.has("mypy.ini") || files.mention("[tool.mypy", "pyproject.toml") {
		jobs = append(jobs, Job{"typecheck", "check", run + "mypy --cache-dir=/dev/null ."})
	}
	if files.has("tests", "test", "pytest.ini", "conftest.py") || files.mention("pytest", "pyproject.toml", "setup.cfg", "requirements.txt") {
		jobs = append(jobs, Job{"test", "test", run + "python3 -B -m pytest -p no:cacheprovider"})
	}
	return jobs
}

var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

func makeJobs(files Files) []Job {
	var targets []string
	for _, name := range makefiles {
		content, _ := files(name)
		for line := range strings.Lines(string(content)) {
			head, rest, isRule := strings.Cut(line, ":")
			if isRule && !strings.HasPrefix(rest, "=") && !strings.ContainsAny(head, "\t#=") {
				targets = append(targets, strings.Fields(head)...)
			}
		}
	}
	var jobs []Job
	if slices.Contains(targets, "lint") {
		jobs = append(jobs, Job{"lint", "check", "make lint"})
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return append(jobs, Job{"test", "test", "make " + target})
		}
	}
	return jobs
}
