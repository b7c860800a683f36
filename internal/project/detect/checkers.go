package detect

import (
	"slices"
	"strings"
	"sync"
)

// A role is what a command does for a gate.
type role int

const (
	// unknownRole is that of a program which may do anything.
	unknownRole role = iota
	// plumbing checks nothing: it prints, moves files or installs.
	plumbing
	linter
	builder
	suite
)

// A checker is a well-known program, with its subcommand, that only judges or builds a project.
type checker struct {
	// tool is the same for the programs that do the same work.
	tool string
	role role
	// job is the usual name of a job that runs it.
	job string
	// selectors are the options that make it judge something else.
	selectors string
}

// checkerRows give each tool its spellings, the first of which is its name.
var checkerRows = []struct {
	role                      role
	job, spellings, selectors string
}{
	{suite, "test", "go test, richgo test, gotestsum, gotest, ginkgo", ""},
	{suite, "test", "cargo test, cargo nextest run", "--doc --manifest-path"},
	{suite, "test", "pytest, py.test, unittest", "-c"},
	{suite, "test", "vitest run, vitest", "-c --config"},
	{suite, "test", "jest", "-c --config"},
	{suite, "test", "mocha", "--config"},
	{suite, "test", "node --test", ""},
	{suite, "test", "bun test", ""},
	{suite, "test", "deno test", ""},
	{suite, "test", "ava", ""},
	{suite, "test", "ctest", ""},
	{suite, "test", "rspec, rails test, rake test, rake spec", ""},
	{suite, "test", "phpunit, pest, simple-phpunit, paratest, artisan test", "-c --configuration"},
	{suite, "test", "dotnet test", ""},
	{suite, "test", "mix test", ""},
	{suite, "test", "swift test", ""},
	{suite, "test", "dart test, flutter test", ""},
	{suite, "test", "sbt test", ""},
	{suite, "test", "bats", ""},
	{suite, "e2e", "playwright test", "-c --config"},
	{builder, "build", "go build", ""},
	{builder, "build", "cargo build", "--manifest-path"},
	{builder, "build", "dotnet build", ""},
	{builder, "build", "swift build", ""},
	{linter, "format", "gofmt", ""},
	{linter, "format", "cargo fmt", "--manifest-path"},
	{linter, "format", "ruff format", ""},
	{linter, "format", "prettier", ""},
	{linter, "format", "biome format", ""},
	{linter, "format", "oxfmt", ""},
	{linter, "format", "php-cs-fixer fix, php-cs-fixer check", ""},
	{linter, "lint", "go vet", ""},
	{linter, "lint", "ruff check", ""},
	{linter, "lint", "eslint", "-c --config"},
	{linter, "lint", "rubocop, rake rubocop", ""},
	{linter, "lint", "standardrb, rake standard", ""},
	{linter, "clippy", "cargo clippy", "--manifest-path"},
	{linter, "golangci-lint", "golangci-lint run", ""},
	{linter, "typecheck", "tsc", "-p --project -b --build --noEmit --emitDeclarationOnly"},
	{linter, "typecheck", "mypy", ""},
	{linter, "phpstan", "phpstan analyse, phpstan analyze, phpstan", "-c --configuration"},
}

// plainLinters have one spelling each, which also names their job.
const plainLinters = `gofumpt, goimports, staticcheck, revive, gosec, govulncheck, go mod verify, go mod tidy,
	cargo check, cargo doc, cargo deny, cargo audit, cargo machete, cargo hack, rustfmt,
	black, isort, flake8, pylint, pyright, basedpyright, ty check, bandit, pydocstyle, vulture, deptry,
	oxlint, biome check, biome lint, biome ci, dprint check, stylelint, vue-tsc, svelte-check, tsd, xo, standard,
	knip, publint, attw, sherif, size-limit, cspell, markdownlint, markdownlint-cli2, deno lint, deno fmt, deno check,
	brakeman, srb tc, steep check, psalm, phpcs, pint, parallel-lint, composer validate, dotnet format,
	mix format, mix credo, swiftlint, dart analyze, flutter analyze, ktlint, clang-format, cppcheck,
	shellcheck, shfmt, hadolint, yamllint, actionlint, zizmor, typos, codespell, vale, editorconfig-checker,
	buf lint, buf format, terraform fmt, terraform validate, tflint, helm lint, sqlfluff lint, taplo check, reuse lint`

var checkers = sync.OnceValue(func() map[string]checker {
	bySpelling := map[string]checker{}
	for spelling := range strings.SplitSeq(plainLinters, ",") {
		spelling = strings.TrimSpace(spelling)
		bySpelling[spelling] = checker{tool: spelling, role: linter, job: spelling}
	}
	for _, row := range checkerRows {
		spellings := strings.Split(row.spellings, ", ")
		for _, spelling := range spellings {
			bySpelling[spelling] = checker{spellings[0], row.role, row.job, row.selectors}
		}
	}
	return bySpelling
})

// checkerOf also returns how many words spell the checker. That is 0 for any other command.
func checkerOf(words []string) (checker, int) {
	if len(words) > 0 && hasAny([]string{program(words)}, "mvn mvnw gradle gradlew") {
		return jvmChecker(words[1:])
	}
	for n := min(len(words), 3); n > 0; n-- {
		spelling := strings.Join(append([]string{program(words)}, words[1:n]...), " ")
		if found, isKnown := checkers()[spelling]; isKnown {
			return found, n
		}
	}
	return checker{}, 0
}

// jvmTests is the one suite of a project, whether Maven or Gradle runs it.
const jvmTests = "jvm test"

// jvmChecker goes by the goals or tasks.
func jvmChecker(args []string) (checker, int) {
	switch {
	case hasAny(args, "test verify package install check build"):
		return checker{tool: jvmTests, role: suite, job: "test", selectors: "-f -pl -p"}, 1
	case hasAny(args, "compile test-compile assemble classes"):
		return checker{tool: "jvm build", role: builder, job: "build"}, 1
	}
	for _, goal := range args {
		isCheck := IsCheckName(goal) || strings.HasSuffix(goal, "Check")
		if isCheck && !strings.HasPrefix(goal, "-") {
			return checker{tool: "jvm " + goal, role: linter, job: goal}, 1
		}
	}
	return checker{}, 0
}

// Options by what they do to a verdict. Any other option makes a run that is like no other.
const (
	// neutralOptions change only the output, the speed, or whether a fault is mended.
	neutralOptions = `-v -vv -V --verbose -q --quiet --silent --color --no-color --locked --frozen --offline -- --ci --run
		-count -timeout -json -parallel --runInBand --maxWorkers --no-fail-fast --tb --basetemp --durations -ra -rA
		--reporter --reporters --format --output-format --out-format --verbosity --log-level --no-progress
		--cache --no-cache --cache-dir --cache-location --force-exclude --allow-parallel-runners --timeout
		--check --write -w -l --list-different -d --diff --fix --no-fix --dry-run --ignore-unknown
		--no-errors-on-unmatched --files-ignore-unknown --no-error-on-unmatched-pattern --exit-non-zero-on-fix
		-B --batch-mode -ntp --no-transfer-progress --no-daemon --stacktrace --no-restore --no-interaction
		--junitxml --log-junit --outputFile.junit --test-reporter --test-reporter-destination`
	// stricterOptions add to what is judged.
	stricterOptions = `-race -shuffle -cover --cov --cov-fail-under --coverage --typecheck --workspace --all --all-features
		--all-targets --max-warnings --strict -D -W`
	// filterOptions leave tests out.
	filterOptions = `-run -bench -fuzz -short -k -m -t --testNamePattern --grep --shard --project --filter --group
		--testsuite --no-run --lib --bins --package --changed --findRelatedTests -DskipTests -Dmaven.test.skip -Dtest`
	// reportOptions only have a file written that CI uploads.
	reportOptions = `-coverprofile -covermode -coverpkg --cov-report --junitxml --junit-xml --junitfile --log-junit
		--coverage-clover --logger --results-directory --collect`
	// valueOptions take the next word, even if it names a file.
	valueOptions = `-c --config --configuration -p --project -o -f --manifest-path --ignore-path --ignore --exclude
		--cov --cache-dir --cache-location --config-file --plugin --target ` + reportOptions
)

// optionName cuts off a value.
func optionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

func isAmong(word, list string) bool {
	for other := range strings.FieldsSeq(list) {
		if other == word {
			return true
		}
	}
	return false
}

func hasAny(words []string, wanted string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return isAmong(word, wanted) })
}
