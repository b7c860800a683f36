package detect

import (
	"path"
	"slices"
	"strings"
)

// A sign is a file that tells of a tool.
type sign struct {
	// programs run the tool; the first is its name.
	programs string
	// files are patterns of names at the root. "FILE:TEXT" asks that the file holds the text.
	files string
}

var toolSigns = []sign{
	{"eslint next xo", ".eslintrc* eslint.config.*"}, {"prettier", ".prettierrc* prettier.config.*"}, {"biome", "biome.json biome.jsonc"},
	{"oxlint", ".oxlintrc.json oxlint.config.*"}, {"oxfmt", ".oxfmtrc.json* oxfmt.config.*"}, {"dprint", "dprint.json* .dprint.json*"},
	{"tsc vue-tsc tsgo svelte-check check-dts", "tsconfig.json"}, {"stylelint", ".stylelintrc* stylelint.config.*"},
	{"jest", "jest.config.*"}, {"vitest", "vitest.config.*"}, {"mocha", ".mocharc*"}, {"karma", "karma.conf.*"},
	{"playwright", "playwright.config.*"}, {"cypress", "cypress.config.*"}, {"knip", "knip.* .knip.json*"}, {"size-limit", ".size-limit*"},
	{"golangci-lint", ".golangci.*"}, {"staticcheck", "staticcheck.conf"}, {"revive", "revive.toml"},
	{"clippy", "clippy.toml .clippy.toml Cargo.toml:lints.clippy]"}, {"cargo-deny deny", "deny.toml"},
	{"ruff", "ruff.toml .ruff.toml pyproject.toml:[tool.ruff"}, {"mypy", "mypy.ini .mypy.ini setup.cfg:[mypy pyproject.toml:[tool.mypy"},
	{"flake8", ".flake8 setup.cfg:[flake8 tox.ini:[flake8"}, {"pylint", ".pylintrc pylintrc pyproject.toml:[tool.pylint"},
	{"pyright", "pyrightconfig.json pyproject.toml:[tool.pyright"}, {"black", "pyproject.toml:[tool.black"}, {"isort", ".isort.cfg pyproject.toml:[tool.isort"},
	{"tox", "tox.ini tox.toml pyproject.toml:[tool.tox"}, {"nox", "noxfile.py"},
	{"clang-format", ".clang-format"}, {"clang-tidy", ".clang-tidy"}, {"cmake-format", ".cmake-format*"},
	{"rubocop", ".rubocop.yml"}, {"rspec", ".rspec"}, {"buf", "buf.yaml"}, {"shellcheck", ".shellcheckrc"}, {"hadolint", ".hadolint.y*ml"},
	{"markdownlint markdownlint-cli2", ".markdownlint*"}, {"yamllint", ".yamllint*"}, {"yamlfmt", ".yamlfmt*"}, {"vale", ".vale.ini"},
	{"typos", "typos.toml _typos.toml .typos.toml"}, {"codespell", ".codespellrc pyproject.toml:[tool.codespell"}, {"cspell", "cspell.* .cspell.*"},
}

var hookManagerSigns = []sign{
	{"lefthook", "lefthook.* .lefthook.* .config/lefthook.*"}, {"pre-commit prek", ".pre-commit-config.y*ml"},
	{"lint-staged", `.lintstagedrc* lint-staged.config.* package.json:"lint-staged":{`}, {"husky", ".husky/pre-commit .husky/pre-push .huskyrc*"},
	{"simple-git-hooks", `.simple-git-hooks.* package.json:"simple-git-hooks":{`}, {"overcommit", ".overcommit.yml"},
}

var buildSigns = []sign{
	{"cmake", cmakeLists}, {"meson", "meson.build"}, {"autoconf configure", "configure.ac"}, {"bazel", "MODULE.bazel WORKSPACE WORKSPACE.bazel"},
	{"mvn mvnw", "pom.xml"}, {"gradle gradlew", "build.gradle*"}, {"sbt", "build.sbt"},
	{"dotnet", "*.sln *.slnx *.csproj"}, {"rake rspec rails", "Rakefile"}, {"bundle rails", "Gemfile"},
	{"composer phpunit pest", "composer.json"}, {"mix", "mix.exs"}, {"deno", "deno.json deno.jsonc"},
	{"zig", "build.zig"}, {"swift", "Package.swift"}, {"dart flutter", "pubspec.yaml"}, {"cabal stack", "*.cabal"}, {"nix", "flake.nix"},
	{"just", "justfile Justfile .justfile"}, {"task", "Taskfile.y*ml"}, {"mage", "magefile.go"}, {"nx", "nx.json"},
}

var pipelineSigns = []sign{{
	"pipeline", `.travis.yml appveyor.yml .appveyor.yml azure-pipelines.yml Jenkinsfile .circleci/config.yml
		.cirrus.yml .woodpecker.yml`,
}}

// IsHookManager reports whether an import would answer the omission.
func (o Omission) IsHookManager() bool {
	return slices.ContainsFunc(hookManagerSigns, func(s sign) bool { return isAmong(o.Name, s.programs) })
}

func toolsLeftOut(t Tree, c coverage) (all []Omission) {
	for _, kind := range []struct {
		signs  []sign
		reason string
	}{
		{toolSigns, "no job runs this tool"}, {buildSigns, "no job runs this build system"},
		{hookManagerSigns, "no job runs this hook manager's checks"}, {pipelineSigns, "this CI's steps are not read"},
	} {
		for _, s := range kind.signs {
			if found := s.in(t); len(found) > 0 && !c.runs(s.programs) {
				for _, name := range found {
					all = append(all, Omission{name, strings.Fields(s.programs)[0], kind.reason})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
	return all
}

func (s sign) in(t Tree) (found []string) {
	for spelled := range strings.FieldsSeq(s.files) {
		glob, holds, _ := strings.Cut(spelled, ":")
		// Its plain ends spare a large tree nearly all the matching.
		prefix, _, _ := strings.Cut(glob, "*")
		suffix := glob[strings.LastIndex(glob, "*")+1:]
		for _, name := range t.below(prefix) {
			if !strings.HasSuffix(name, suffix) {
				continue
			}
			if matches, _ := path.Match(glob, name); matches && (holds == "" || strings.Contains(strings.ReplaceAll(t.text(name), " ", ""), holds)) {
				found = append(found, name)
			}
		}
	}
	return found
}
