package detect

import (
	"slices"
	"strings"
	"unicode"
)

// rewrites reports whether a call is known to rewrite the project's files.
func (c *call) rewrites() bool {
	const fixOptions = `--fix --fix=true --write --write-changes --apply --apply-unsafe --in-place --autocorrect
		--auto-correct --autocorrect-all`
	name := program(c.words)
	switch {
	case hasAny(c.words, fixOptions):
		return true
	case isAmong(name, "prettier gofmt gofumpt goimports golines shfmt typos codespell buf"):
		return hasAny(c.words, "-w")
	case isAmong(name, "clang-format sed yapf autopep8"):
		return hasAny(c.words, "-i")
	case name == "rubocop":
		return hasAny(c.words, "-a -A")
	case hasAny(c.words, "--check -check --check-only --check-formatted --diff -diff --dry-run -lint"),
		hasAny(c.words, "--test --verify-no-changes"):
		return false
	case isAmong(name, "black isort rustfmt oxfmt yamlfmt stylua sort-package-json pint phpcbf"):
		return !hasAny(c.words, "--list-different")
	case len(c.words) == 1:
		return false
	case name == "go":
		return c.words[1] == "fmt" || c.tool == "go mod tidy"
	case name == "php-cs-fixer":
		return c.words[1] == "fix"
	}
	const withFormatCommand = "ruff mix dotnet cargo deno dprint taplo terraform golangci-lint"
	return isAmong(name, withFormatCommand) && hasAny(c.words, "format fmt")
}

func (c *call) watches() bool {
	if isAmong(program(c.words), "tsc rollup") && hasAny(c.words, "-w") {
		return true
	}
	return hasAny(c.words, "--watch --watchAll")
}

// whyUnfit says why some work cannot be a check, or is "". What script files hold does not count, since
// a suite may well push or edit in a folder of its own.
func whyUnfit(w *work) string {
	calls := slices.DeleteFunc(w.calls(), func(c *call) bool { return c.isInFile && c.role != linter })
	for _, c := range calls {
		if effect := effectOf(c); effect != "" {
			return effect
		}
	}
	for _, c := range calls {
		if c.rewrites() && !c.isInHook {
			return rewriting
		}
		if c.watches() {
			return "it keeps watching"
		}
	}
	return ""
}

// Traits are what a job is known to do, through the scripts that it calls too.
type Traits struct {
	Rewrites bool
	// OnlyReads says that it runs nothing but well-known checkers that change no file.
	OnlyReads bool
	RunsTests bool
	// Effect says why it must not run unasked, or is "".
	Effect string
	// AsksGit says that its verdict rests on what is staged or on the branch, and not on a commit's files.
	AsksGit bool
	// Tools are the well-known checkers that it runs.
	Tools []string
	// TurboTasks are those that it has turbo run.
	TurboTasks []string
}

// TraitsOf reads a job's command.
func (t Tree) TraitsOf(job Job) Traits {
	w := t.workOf(job)
	traits := Traits{RunsTests: w.has(suite) || isTestName(t.nameOf(w))}
	for _, c := range w.calls() {
		traits.Rewrites = traits.Rewrites || c.rewrites()
		if c.role == linter && !slices.Contains(traits.Tools, c.tool) {
			traits.Tools = append(traits.Tools, c.tool)
		}
		if c.isInFile && traits.RunsTests {
			continue // A suite may have repositories of its own.
		}
		traits.AsksGit = traits.AsksGit || c.asksGit()
		if traits.Effect == "" {
			traits.Effect = effectOf(c)
		}
	}
	runsOthers := w.has(unknownRole) || w.has(plumbing)
	traits.OnlyReads = !runsOthers && !traits.Rewrites
	w.walk(func(part *work) {
		if part.fanOut != nil && part.fanOut.runner == "turbo" {
			traits.TurboTasks = append(traits.TurboTasks, part.fanOut.scripts...)
		}
	})
	return traits
}

func (c *call) asksGit() bool {
	switch name := program(c.words); {
	case isAmong(name, "lint-staged nano-staged git-secrets validate-branch-name"), hasAny(c.words, "--staged"):
		return true
	case name == "node":
		return len(c.words) > 1 && strings.Contains(c.words[1], "lint-staged")
	case name != "git", hasAny(c.words, "ls-files --show-toplevel"):
		return false
	}
	return hasAny(c.words, "--cached branch symbolic-ref rev-parse diff-index status log rev-list config")
}

func nameParts(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

const testWords = "test tests unit e2e integration spec coverage cov"

// IsCheckName reports whether a script or a target of that name is likely to check something.
func IsCheckName(name string) bool {
	parts := nameParts(name)
	const checks = testWords + ` lint vet check checks types typecheck typing tsc mypy format fmt prettier
		eslint stylelint linters linter style verify validate audit knip size spell spellcheck ci`
	return hasAny(parts, checks) && !hasAny(parts, "fix write watch dev ui debug update clean open install")
}

func isTestName(name string) bool { return hasAny(nameParts(name), testWords) }

func isBuildName(name string) bool {
	return hasAny(nameParts(name), "build compile bundle generate gen codegen docs") && !IsCheckName(name)
}

// isChoreName reports whether a script of that name readies, serves or clears, and so checks nothing.
func isChoreName(name string) bool {
	const chores = `install setup bootstrap init clean start prestart serve dev migrate seed reset download fetch
		up down stop login watch prepare`
	parts := nameParts(name)
	if !hasAny(parts, chores) {
		return false
	}
	return !IsCheckName(name) || isAmong(parts[0], chores)
}
