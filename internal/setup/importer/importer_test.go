package importer

import (
	"encoding/binary"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/document"
)

func treeOf(files map[string]string) detect.Tree {
	return detect.NewTree(func(path string) ([]byte, bool) {
		content, found := files[path]
		return []byte(content), found
	}, func() []string { return slices.Sorted(maps.Keys(files)) })
}

var workspaceFiles = map[string]string{
	"p/b/rules.json":   "",
	"package.json":     `{"workspaces": ["p/*"], "scripts": {"lint": "turbo run lint -- --strict", "check-all": "true"}}`,
	"p/a/package.json": `{"name": "a", "scripts": {"build": "tsc", "codegen": "gen", "test": "jest", "lint": "eslint", "deploy": "ship", "dev": "serve"}}`,
}

// samples has a config of each tool, the jobs that it gives, and the names of what is left out.
var samples = []struct{ name, source, jobs, omitted string }{{
	"lefthook.yml", `# Café
colors: false
templates: {dip: dip}
shared: &shared {glob: "*.{js,ts}"}
pre-commit:
  parallel: true
  commands:
    lint: {<<: *shared, root: web/, exclude: '(^|/)gen\.js$', run: '{dip} eslint {staged_files}', env: {A: 1}}
    tidy: {priority: 1, glob: "src/*.go", run: 'tidy "{staged_files}" && git add {staged_files}'}
    none: {glob: a}
    off: {skip: true, run: a}
    listed: {files: git ls-files, run: 'a {files}'}
    secrets: {run: gitleaks protect --staged}
    gate: {run: git discern prepare}
  scripts:
    size.sh: {runner: bash}
pre-push:
  jobs:
    - glob: "*.rb"
      group: {jobs: [{run: bundle exec rspec}, {name: ask, run: b, interactive: true}]}
commit-msg:
  commands: {style: {run: 'commitlint {1}'}}
`, `
[jobs.tidy] stage = "fix" files = [":(icase)/src/**/*.go"] run = 'tidy "{files}"'
[jobs.lint] dir = "web" files = [":(icase)/web/**/*.js", ":(icase)/web/**/*.ts", "!/gen.js", "!/**/*/gen.js"]
  run = "dip eslint {files}" env = { "A" = "1" } needs = []
[jobs.size-sh] stage = "check" run = 'bash "$DISCERN_ROOT"/.lefthook/pre-commit/size.sh' needs = []
[jobs.rspec] stage = "test" files = [":(icase)*.rb"] run = "bundle exec rspec"
[hooks] pre-commit = "gitleaks protect --staged" pre-push = "b" commit-msg = 'commitlint "$1"'`,
	"pre-commit lint: exclude; pre-commit listed; pre-commit off; pre-commit gate; pre-commit none; " +
		"pre-commit secrets as a job; pre-push ask: its patterns; pre-push ask as a job; shared",
}, {
	".lintstagedrc", "{\n\t\"*.ts?(x)\": [\"eslint --ignore-pattern 'a b/*'\", \"git add\"],\n\t\"src/**/!(*.test).js\": \"npx prettier --write\",\n\t\"../*\": \"a\"\n}\n", `
[jobs.eslint] stage = "check" files = ["*.ts", "*.tsx"] run = "eslint --ignore-pattern 'a b/*' {files}" needs = []
[jobs.prettier] stage = "fix" files = ["/src/**/*.js", "!/src/**/*.test.js"] run = "npx prettier --write {files}"
[hooks]`,
	"../*",
}, {
	".pre-commit-config.yaml", `exclude: ^vendor/
repos:
  - repo: https://example.invalid/hooks
    rev: v1
    hooks: [{id: typos}, {id: no-commit-to-branch}, {id: message, stages: [commit-msg]}]
  - repo: local
    hooks:
      - {id: suite, entry: bin/suite, language: script, pass_filenames: false, stages: [pre-push]}
      - {id: shell, entry: shellcheck, language: system, types: [shell]}
      - {id: black, entry: black, args: [-l, 99], language: system, types: [python], files: ^src/}
`, `
[jobs.pre-commit] stage = "fix" files = ["*"] run = "pre-commit run --files {files} || pre-commit run --files {files}"
  env = { "SKIP" = "no-commit-to-branch,black" }
[jobs.black] stage = "fix" files = ["/src/**/*.py", "!/vendor/**"] run = "black -l 99 {files}"
[jobs.suite] stage = "check" run = "./bin/suite" at_commit = false
[hooks] pre-commit = "pre-commit run no-commit-to-branch"
commit-msg = '` + callPreCommitAt("commit-msg") + "'",
	"black: types",
}, {
	"lint-staged.config.mjs", "/** A type. */\nexport default {\n  // Styles.\n  '*.css': ['stylelint'],\n};\n", `
[jobs.stylelint] stage = "check" files = ["*.css"] run = "stylelint {files}" needs = [] [hooks]`, "",
}, {
	".husky/pre-commit", "#!/bin/sh\n. \"$(dirname \"$0\")/_/husky.sh\"\n\nspell docs\nlinks docs\nscan --staged\n", `
[jobs.spell] stage = "check" run = "spell docs" needs = []
[jobs.links] stage = "check" run = "links docs" needs = ["spell"]
[hooks] pre-commit = "scan --staged"`, "pre-commit: scan --staged as a job",
}, {
	"turbo.json", `{
  // Comments are allowed.
  "globalEnv": ["API", "NEXT_*", "!NEXT_ID"],
  "tasks": {
    "build": {"dependsOn": ["^build", "codegen"], "outputs": ["dist/**"],
      "inputs": ["src/**", "../b/rules.json"]},
    "codegen": {"cache": false},
    "test": {"dependsOn": ["build"], "outputLogs": "full"},
    "lint": {},
    "//#check-all": {},
    "a#test": {},
    "deploy": {"dependsOn": ["test"]},
    "dev": {"persistent": true},
  }
}`, `
[jobs.build] each = "workspace" if_script = "build" run = "npm run build" needs = ["^build", "codegen"]
  outputs = ["/dist/**"] environment = ["API", "NEXT_*"] toolchain = ["//p/b/rules.json"]
[jobs.codegen] stage = "build" each = "workspace" if_script = "codegen" run = "npm run codegen"
  environment = ["API", "NEXT_*"] cache = false
[jobs.test] each = "workspace" if_script = "test" run = "CI=true npm run test" needs = ["build"]
  environment = ["API", "NEXT_*"]
[jobs.lint] each = "workspace" if_script = "lint" run = "npm run lint -- --strict" needs = []
  environment = ["API", "NEXT_*"]
[jobs.root-check-all] stage = "check" run = "npm run check-all" needs = [] environment = ["API", "NEXT_*"]
[hooks]`,
	"env !NEXT_ID; deploy; dev; envMode",
}}

func importSample(name, source string) *Import {
	files := maps.Clone(workspaceFiles)
	files[name] = source
	im := Read(treeOf(files), nil)[0]
	im.tree = detect.Tree{}
	return im
}

func TestEachToolsConfig(t *testing.T) {
	for _, sample := range samples {
		im := importSample(sample.name, sample.source)
		tables := detect.Tables(treeOf(workspaceFiles).Once(im.Jobs)) + "\n[hooks]\n"
		for _, hook := range im.Hooks {
			tables += hook.Name + " = " + text.TOMLValue(hook.Run) + "\n"
		}
		_, err := config.Parse([]byte(tables))
		if err != nil || !slices.Equal(strings.Fields(tables), strings.Fields(sample.jobs)) {
			t.Errorf("%s gave (%v, %v):%s", sample.name, im.Flaw, err, tables)
		}
		var names []string
		for _, o := range im.Omitted {
			names = append(names, o.Name)
		}
		if got := strings.Join(names, "; "); got != sample.omitted {
			t.Errorf("%s left out: %s", sample.name, got)
		}
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	for _, sample := range samples {
		crlf := strings.ReplaceAll(sample.source, "\n", "\r\n")
		wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+crlf)))
		for _, saved := range []string{"\ufeff" + crlf, string(wide), strings.ReplaceAll(sample.source, "é", "\xe9"), strings.TrimSpace(sample.source)} {
			if got := importSample(sample.name, saved); !reflect.DeepEqual(got, importSample(sample.name, sample.source)) {
				t.Errorf("%q gave %+v", saved, got)
			}
		}
	}
}

func TestAMalformedFileGetsItsPosition(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"lefthook.yml", "pre-commit:\n  commands:\n\tlint: a\n", "3: found character"},
		{"lefthook.yml", "pre-commit:\n  commands:\n    lint: [a]\n", "3: a list does not belong here"},
		{"lefthook.yml", "a: 1\na: 2\n", `2: mapping key "a" already defined`},
		{"lefthook.yml", "pre-commit: &a\n  jobs: [*a]\n", "1:13: this is nested deeper"},
		{".lintstagedrc.json", "{\n  \"*.js\": \"a\"\n  \"*.ts\": \"b\"\n}", "3:3: invalid character"},
		{".lintstagedrc.yml", "'*.js':\n  run: a\n", "2:3: expected a string or a list"},
		{".pre-commit-config.yaml", "- repo: local\n", "1:1: expected a table"},
		{"turbo.json", "{\"tasks\": {\n\"build\": {\"dependsOn\": 1}}}", "2: a plain value does not belong here"},
		{"turbo.json", strings.Repeat(" ", document.MaxBytes+1), "1: the file is past the limit"},
	} {
		if flaw := importSample(c.name, c.source).Flaw; flaw == nil || !strings.HasPrefix(flaw.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.source, flaw, c.want)
		}
	}
}

func TestAnExpressionAndItsPatternsSelectTheSameFiles(t *testing.T) {
	paths := strings.Fields("a.py a.pyi src/a.py src/deep/b.js src.js docs/src/a.py tests/x.yml b.yaml README.md docs/README.md setup.cfg vendor/a/b.go")
	for expression, isSpelled := range map[string]bool{
		"": true, "^$": true, `\.pyi?$`: true, `^src/`: true, `^src/.*\.(py|js)$`: true, `\.ya?ml$`: true, `(^|/)README\.md$`: true, `src/`: true,
		"(?x)^(\n setup.cfg| # Why.\n vendor/.*\n)$": true, `^(docs|tests)/`: true,
		`^src.*js$`: true, `^src.+\.js$`: true, `^.+\.py$`: true, `^[^/]+$`: false, `^(?!docs)`: false, `(?i)readme`: false,
	} {
		globs, ok := fromRegexp(expression)
		if ok != isSpelled {
			t.Errorf("%q gave %q, %v", expression, globs, ok)
		}
		if !ok {
			continue
		}
		matcher := regexp.MustCompile(strings.NewReplacer("(?x)", "", " # Why.", "", "\n", "", " ", "").Replace(expression))
		for _, name := range paths {
			if pattern.Compile(globs).Matches(name) != matcher.MatchString(name) {
				t.Errorf("%q and %q differ on %s", expression, globs, name)
			}
		}
	}
}

func FuzzImport(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint8(i), sample.source)
	}
	f.Fuzz(func(t *testing.T, which uint8, source string) {
		if im := importSample(samples[int(which)%len(samples)].name, source); im.Flaw != nil && im.Flaw.Line < 1 {
			t.Errorf("no position: %v", im.Flaw)
		}
	})
}

func TestAFolderWithAFilesNameIsNotHandedOver(t *testing.T) {
	files := map[string]string{"a.js": "", "chart.js/LICENSE": "", "chart.js/b.js": "", "src/c": "", "src/d/e": ""}
	tree := treeOf(files)
	patterns, ok := exactly(tree, []string{"*.js", "/src/*"})
	got := slices.DeleteFunc(slices.Clone(tree.Paths()), func(name string) bool {
		isSelected, _ := selects(rulesOf(patterns), name, true)
		return !isSelected
	})
	if want := strings.Fields("a.js chart.js/b.js src/c"); !ok || !slices.Equal(got, want) {
		t.Errorf("%q select %q", patterns, got)
	}
}
