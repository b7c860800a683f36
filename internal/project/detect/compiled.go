package detect

import (
	"strings"

	"github.com/git-discern/git-discern/internal/project/workspace"
)

var golangciConfigs = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}

func goJobs(t Tree, _ []Job) []Job {
	var each, ifExists []string
	if t.has("go.work") {
		if dirs, isAll := t.members(workspace.Go); len(dirs) > 0 {
			// A module that only pins tools has no package, which go vet takes for an error.
			each, ifExists = eachOf(dirs, isAll), []string{"*.go"}
		}
	}
	if each == nil && !t.has("go.mod") {
		return nil
	}
	inModules := func(name, stage, run string) Job {
		return Job{Name: name, Stage: stage, Run: run, Each: each, IfExists: ifExists}
	}
	linter := func(name, run string) Job {
		job := inModules(name, Check, run)
		// Go's build leaves no file, and without it the pass of `prepare` holds for `done`. A Node build may make files to embed.
		if !t.has(packageJSON) {
			job.Needs = []string{}
		}
		return job
	}
	jobs := []Job{
		inModules("build", Build, "go build -o /dev/null ./..."),
		{
			// gofmt -l exits 0 whatever it finds, so any line of output is a failure too.
			Name: "format", Stage: Check, Run: `unformatted=$(gofmt -l {files}) && ! echo "$unformatted" | sed 's/.$/&: needs gofmt -w/' | grep .`,
			Files: []string{"*.go", "!**/vendor/**", "!**/testdata/**", "!**/node_modules/**"}, PerFile: true, Inputs: []string{},
		},
		linter("lint", "go vet ./..."),
	}
	if t.has(golangciConfigs...) {
		jobs = append(jobs, linter("golangci-lint", "golangci-lint run --fix=false --allow-parallel-runners"))
	}
	return append(jobs, inModules("test", Test, "go test ./..."))
}

func cargoJobs(t Tree, _ []Job) []Job {
	if !t.has("Cargo.toml") {
		return nil
	}
	locked := ""
	if t.has("Cargo.lock") {
		locked = " --locked"
	}
	jobs := []Job{{Name: "format", Stage: Check, Run: "cargo fmt --all --check"}}
	clippy := Job{Name: "clippy", Stage: Check, Run: "cargo clippy --workspace --all-targets" + locked}
	switch {
	case t.has("clippy.toml", ".clippy.toml"):
		// That file tunes lints which only warn.
		clippy.Run += " -- -D warnings"
		jobs = append(jobs, clippy)
	case t.mention("clippy", "Cargo.toml", "rust-toolchain.toml", "src/lib.rs", "src/main.rs"):
		jobs = append(jobs, clippy)
	}
	return append(jobs, Job{Name: "test", Stage: Test, Run: "cargo test --workspace" + locked})
}

const cmakeLists = "CMakeLists.txt"

// cmakeJobs builds in temp, where it can neither litter nor upset a build folder of the user's.
func cmakeJobs(t Tree, earlier []Job) []Job {
	const build = `dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT && trap 'exit 1' TERM && ` +
		`cmake -S . -B "$dir" && cmake --build "$dir" --parallel "$(getconf _NPROCESSORS_ONLN)"`
	if !t.has(cmakeLists) {
		return nil
	}
	source := t.text(cmakeLists) + t.text("test/"+cmakeLists) + t.text("tests/"+cmakeLists)
	if hasAny(strings.FieldsFunc(strings.ToLower(source), isCMakeSeparator), "enable_testing ctest add_test") {
		return []Job{{Name: "test", Stage: Test, Run: build + ` && cd "$dir" && ctest --output-on-failure --no-tests=error`}}
	}
	// Beside another stack it is usually a native part, which that stack's tools build.
	if len(earlier) > 0 {
		return nil
	}
	return []Job{{Name: "build", Stage: Build, Run: build}}
}

func isCMakeSeparator(r rune) bool { return strings.ContainsRune(" \t\n()\"", r) }
