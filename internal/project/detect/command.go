package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// shellWords splits a command roughly, which is enough to spot a flag or a program.
func shellWords(command string) []string {
	return strings.FieldsFunc(command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()"'`, r) })
}

// commandTexts splits a script at its operators and line ends.
func commandTexts(script string) []string {
	script = strings.ReplaceAll(script, "\\\n", " ")
	return slices.DeleteFunc(strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }), func(command string) bool {
		words := shellWords(command)
		return len(words) == 0 || strings.HasPrefix(words[0], "#")
	})
}

// simpleCommands has the words of each of those.
func simpleCommands(script string) (commands [][]string) {
	for _, command := range commandTexts(script) {
		commands = append(commands, shellWords(command))
	}
	return commands
}

func hasAny(words []string, wanted string) bool {
	return slices.ContainsFunc(strings.Fields(wanted), func(word string) bool { return slices.Contains(words, word) })
}

// Rewrites reports whether a command is known to rewrite the project's files.
func Rewrites(script string) bool {
	return slices.ContainsFunc(simpleCommands(script), func(words []string) bool {
		for i, word := range words {
			if !strings.HasPrefix(word, "-") {
				words[i] = path.Base(word)
			}
		}
		line := " " + strings.Join(words, " ") + " "
		runs := func(commands ...string) bool {
			return slices.ContainsFunc(commands, func(command string) bool { return strings.Contains(line, " "+command+" ") })
		}
		switch {
		case hasAny(words, "--fix --fix=true --write --write-changes --apply --apply-unsafe --in-place --autocorrect --auto-correct"):
			return true
		case hasAny(words, "prettier gofmt gofumpt goimports golines shfmt typos codespell buf"):
			return hasAny(words, "-w")
		case hasAny(words, "clang-format sed yapf autopep8"):
			return hasAny(words, "-i")
		case hasAny(words, "rubocop"):
			return hasAny(words, "-a -A")
		}
		return !hasAny(words, "--check -check --check-only --diff -diff --dry-run -lint") &&
			runs("black", "isort", "rustfmt", "oxfmt", "yamlfmt", "stylua", "sort-package-json", "ruff format", "mix format", "go mod tidy",
				"go fmt", "cargo fmt", "deno fmt", "dprint fmt", "taplo fmt", "terraform fmt", "golangci-lint fmt")
	})
}

func watches(script string) bool {
	return slices.ContainsFunc(simpleCommands(script), func(words []string) bool {
		return hasAny(words, "--watch --watchAll") || hasAny(words, "tsc rollup") && hasAny(words, "-w")
	})
}

func nameParts(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// IsCheckName reports whether a script or a target of that name is likely to check something.
func IsCheckName(name string) bool {
	parts := nameParts(name)
	const checks = `test tests unit e2e integration spec coverage cov lint vet check checks types typecheck typing tsc mypy format fmt prettier
		eslint stylelint verify validate audit knip size spell spellcheck ci`
	return hasAny(parts, checks) && !hasAny(parts, "fix write watch dev ui debug update clean open install")
}

// essence leaves out the words of a command that do not change its verdict, or only widen it.
func essence(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return hasAny([]string{word}, "CI=true -v --verbose -q --quiet --locked --workspace --all -- --fix=false --allow-parallel-runners")
	})
}

func isSameCommand(a, b []string) bool { return slices.Equal(essence(a), essence(b)) }
