package detect

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

type files = map[string]string

func treeOf(contents files) Tree {
	return NewTree(func(path string) ([]byte, bool) {
		content, found := contents[path]
		return []byte(content), found
	}, func() []string { return slices.Sorted(maps.Keys(contents)) })
}

func scripts(list string) files { return files{packageJSON: `{"scripts": {` + list + `}}`} }

func monorepo(root, a, b string) files {
	return files{
		packageJSON:        `{"workspaces": ["p/*"], "scripts": {` + root + `}}`,
		"p/a/package.json": `{"name": "a", "scripts": {` + a + `}}`,
		"p/b/package.json": `{"name": "b", "dependencies": {"a": "*"}, "scripts": {` + b + `}}`,
	}
}

func TestJobs(t *testing.T) {
	const tested = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		files files
		// names are the jobs, and has is a part of their config.
		names, has string
	}{
		{files{"README": ""}, "", ""},
		{files{"go.mod": "", "Makefile": "test:\n\tgo test -v ./...\n", packageJSON: tested}, "build format lint test test-node", `test-node = { stage = "test"`},
		{files{"go.mod": "", ".golangci.toml": "", "Makefile": "lint:\n\tgolangci-lint run\ntest:\n\tgo test -race ./...\ncheck: test\n"},
			"build format lint golangci-lint test test-make", "--fix=false"},
		{files{"go.mod": "", "Makefile": "lint: fmt\nfmt:\n\tgofmt -w .\n"}, "build format lint test", ""},
		{files{"go.work": "use ./a\n", "a/go.mod": "module a\n"}, "build format lint test", `each = "workspace"`},

		{files{packageJSON: "\ufeff" + tested, "yarn.lock": ""}, "test", "CI=true yarn run test"},
		{files{packageJSON: tested, "bun.lock": ""}, "test", "bun run test"},
		{files{packageJSON: "{}", "bun.lock": "", "src/a.test.ts": ""}, "test", "bun test"},
		{files{packageJSON: `{"packageManager": "npm@10", "scripts": {"lint": "eslint ."}}`, "pnpm-lock.yaml": ""}, "lint", `"npm run lint`},
		{files{packageJSON: `{broken`}, "test", "npm test"},
		{scripts(`"//": ["a note"], "lint": "eslint ."`), "lint", ""},
		{scripts(`"lint": "eslint --fix", "test": "echo no test specified"`), "", ""},
		{scripts(`"lint": "npm run a", "a": "npm run lint && run-p b:*", "b:c": "prettier -w ."`), "", ""},
		{scripts(`"test": "jest", "pretest": "standard --fix", "lint": "xo", "prelint": "gen --write"`), "lint test", `lint = "npm run lint"`},
		{scripts(`"test": "eslint --fix . && jest"`), "test", "npm run test"},
		{scripts(`"build": "tsc", "types": "tsd", "format": "prettier --check .", "check:a": "a", "check:fix": "b"`), "build format types check-a", ""},
		{scripts(`"build": "tsc -w", "format": "biome format"`), "", ""},
		{scripts(`"check": "npm run check:a && npm run lint", "check:a": "a", "check:b": "b", "lint": "c"`), "check check-b", ""},
		{scripts(`"check": "npm run check:a; true", "check:a": "a"`), "check check-a", ""},

		{monorepo("", `"build": "tsc", "test": "jest"`, `"build": "tsc"`), "build test", `needs = ["^build"]`},
		{monorepo("", `"build": "tsc"`, ""), "build", `each = "p/a"`},
		{monorepo(`"test": "jest"`, `"test": "jest"`, ""), "test test-packages", "npm run --if-present test"},
		{monorepo(`"test": "npm test --workspaces"`, `"test": "jest"`, ""), "test", `test = "CI=true npm run test"`},
		{monorepo(`"test": "turbo test --filter=a"`, `"test": "jest"`, `"test": "jest"`), "test test-packages", ""},
		{monorepo(`"lint": "turbo run lint"`, `"lint": "eslint --fix"`, `"lint": "eslint"`), "lint", `each = "p/b"`},

		{files{"go.mod": ""}, "build format lint test", "run = \"go vet ./...\"\nneeds = []"},
		{files{"go.mod": "", packageJSON: "{}"}, "build format lint test", `lint = "go vet ./..."`},
		{files{pyproject: "[tool.ruff]"}, "format lint", `inputs = ["{*.py,`},
		{files{"Cargo.toml": "", "Cargo.lock": ""}, "format test", "--locked"},
		{files{pyproject: "[tool.ruff]", "tests": "", "uv.lock": ""}, "format lint test", "uv run --frozen ruff format --check"},
		{files{pyproject: "[tool.ruff]\n[tool.black]"}, "lint", ""},
		{files{pyproject: "[tool.ruff]", workflowsDir + "ci.yml": "run: ruff check"}, "lint", ""},
		{files{pyproject: "[project.optional-dependencies]\ndocs = ['sphinx']\ntest = ['pytest>=8']\n", "uv.lock": ""}, "test", "--frozen --extra test python3"},
		{files{pyproject: "[dependency-groups]\ndev = ['pytest']\nqa = ['mypy', 'pytest']\n[tool.mypy]", "uv.lock": ""}, "typecheck test", "--frozen --group qa mypy"},

		{files{cmakeLists: "INCLUDE(CTest)", "Makefile": "test: demo\n\t./demo\n"}, "test test-make", "ctest --output-on-failure"},
		{files{cmakeLists: "project(a)"}, "build", "cmake --build"},
		{files{"Makefile": "test := 1\nall check: x\n\techo lint: no\n# lint: no\n"}, "test", `test = "make check"`},
		{files{"Makefile": "test:\n\t./a\ncheck:\n\t./b\n"}, "test check", `needs = ["test"]`},
	} {
		jobs := Jobs(treeOf(c.files))
		var names []string
		for _, job := range jobs {
			names = append(names, job.Name)
		}
		if strings.Join(names, " ") != c.names || !strings.Contains(TOML(jobs), c.has) {
			t.Errorf("%v: want %s with %s, got\n%s", c.files, c.names, c.has, TOML(jobs))
		}
	}
}

func TestLeftOut(t *testing.T) {
	const workflow = `
on: [pull_request_target]
jobs:
  same: {steps: [{uses: actions/checkout@v5}, {run: "npm ci\nnpm test"}]}
  more: {steps: [{run: npm test -- --coverage}]}
  own: {steps: [{run: ./tasks ci}]}
  action: {steps: [{uses: crate-ci/typos@v1}]}
  elsewhere: {steps: [{run: npm test, working-directory: docs}]}
`
	for want, contents := range map[string]files{
		"":                                 {packageJSON: `{"scripts": {"test": "run-s test:*", "test:a": "eslint", "pretest": "tsc"}}`, "eslint.config.js": "", "tsconfig.json": ""},
		"package.json: lint, test:e2e":     scripts(`"test": "jest", "test:watch": "jest --watch", "test:e2e": "cypress", "lint": "eslint --fix", "start": "node ."`),
		"p/a/package.json: build":          monorepo(`"build": "make", "test": "turbo test"`, `"build": "tsc"`, `"test": "jest"`),
		"Makefile: test-slow":              {"Makefile": "test: unit\nunit:\n\t./a\ntest-slow:\n\t./b\ninstall:\n\t./c\n"},
		"web/go.mod: a project of its own": {"go.mod": "", "web/go.mod": "", "testdata/go.mod": ""},
		".prettierrc: prettier; lefthook.yml: lefthook; meson.build: meson": {".prettierrc": "", "lefthook.yml": "", "meson.build": ""},
		".github/workflows/ci.yml: action, elsewhere, more, own": {
			packageJSON: `{"scripts": {"test": "jest"}}`, workflowsDir + "ci.yml": workflow,
			workflowsDir + "release.yml": "on: {push: {tags: [v*]}}\njobs: {publish: {steps: [{run: npm publish}]}}",
		},
		"p/b/package.json: build": {
			packageJSON:        `{"workspaces": ["p/*"], "scripts": {"build": "pnpm --filter \"@own/*\" run build"}}`,
			"p/a/package.json": `{"name": "@own/a", "scripts": {"build": "tsc"}}`,
			"p/b/package.json": `{"name": "b", "scripts": {"build": "vite build"}}`,
		},
		".github/workflows/ci.yml: every job": {workflowsDir + "ci.yml": "jobs: ["},
	} {
		tree := treeOf(contents)
		if got := strings.Join(Lines(LeftOut(tree, Jobs(tree))), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatAWorkflowAlsoRuns(t *testing.T) {
	for job, want := range map[string]string{
		`{strategy: {matrix: {task: [test, attw], node: [24], include: [{task: size}]}}, steps: [{run: "npm run ${{ matrix.task }}"}]}`: "npm run attw, npm run size",
		`{strategy: {matrix: "${{ fromJSON(x) }}"}, steps: [{run: "npm run ${{ matrix.task }}"}]}`:                                      "npm run ${{ matrix.task }}",
		`{steps: [{run: "pnpm ci; go get ./...; uv pip install x; sudo npm config set a b; git config a b; npm test 2>&1"}]}`:           "",
		`{steps: [{run: 'dir="$HOME/bin"; if [ -n "$A" ]; then docker run -v $(top):/w x; fi'}]}`:                                       "docker run -v $(top):/w x",
		`{steps: [{run: '[ -z "$(gofmt -l .)" ]'}]}`:                                                                                    `[ -z "$(gofmt -l .)" ]`,
		`{steps: [{uses: actions/labeler@v5}]}`:                                                                                         "",
		`{if: "startsWith(github.ref, 'refs/tags/')", steps: [{run: npm publish}]}`:                                                     "",
		`{if: "!startsWith(github.ref, 'refs/tags/')", steps: [{run: npm publish}]}`:                                                    "npm publish",
	} {
		tree := treeOf(files{packageJSON: `{"scripts": {"test": "jest"}}`, workflowsDir + "ci.yml": "on: push\njobs: {a: " + job + "}"})
		got := ""
		for _, omission := range LeftOut(tree, Jobs(tree)) {
			got += strings.TrimPrefix(omission.Reason, "CI also runs: ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", job, got, want)
		}
	}
}

func TestOnlyIgnoredFoldersThatABuildNamesAreItsOutputs(t *testing.T) {
	for want, contents := range map[string]files{
		"/dist/":  {packageJSON: `{"scripts": {"build": "vite build"}}`, ".gitignore": "dist\nbuild\n"},
		"/build/": {packageJSON: `{"scripts": {"build": "tsc"}}`, "tsconfig.json": `{"outDir": "./build", "exclude": ["dist"]}`, ".gitignore": "dist\nbuild\n"},
		"":        {packageJSON: `{"main": "lib/a.js", "scripts": {"build": "tsc"}}`, "lib/a.js": "", ".gitignore": "lib\n"},
	} {
		tree := treeOf(contents)
		if got := strings.Join(WithOutputs(tree, Jobs(tree))[0].Outputs, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
