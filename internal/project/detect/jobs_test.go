package detect

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/project/ci"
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
			"build format lint golangci-lint test", `test = "make test"`},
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
		{scripts(`"build": "tsc -w", "format": "biome format"`), "format", "per_file = true"},
		{scripts(`"check": "npm run check:a && npm run lint", "check:a": "a", "check:b": "b", "lint": "c"`), "check check-b", ""},
		{scripts(`"check": "npm run check:a; true", "check:a": "a"`), "check check-a", ""},

		{monorepo("", `"build": "tsc", "test": "jest"`, `"build": "tsc"`), "build test", `needs = ["^build"]`},
		{monorepo("", `"build": "tsc"`, ""), "build", "each = \"workspace\"\nif_script = \"build\""},
		{monorepo(`"test": "mocha"`, `"test": "jest"`, ""), "test test-packages", `if_script = "test"`},
		{monorepo(`"test": "jest"`, `"test": "jest"`, ""), "test", `test = "CI=true npm run test"`},
		{monorepo(`"test": "npm test --workspaces"`, `"test": "jest"`, ""), "test", `each = "workspace"`},
		{monorepo(`"test": "turbo test --filter=a"`, `"test": "jest"`, `"test": "jest"`), "test test-packages", `"!p/a"`},
		{monorepo(`"lint": "turbo run lint"`, `"lint": "eslint --fix"`, `"lint": "eslint"`), "lint", `"!p/a"`},

		{files{"go.mod": ""}, "build format lint test", `"go vet ./...", needs = []`},
		{files{"go.mod": "", packageJSON: "{}"}, "build format lint test", `lint = "go vet ./..."`},
		{files{pyproject: "[tool.ruff]"}, "format lint", "per_file = true"},
		{files{"Cargo.toml": "", "Cargo.lock": ""}, "format test", "--locked"},
		{files{pyproject: "[tool.ruff]", "tests": "", "uv.lock": ""}, "format lint test", "uv run --frozen ruff format --check"},
		{files{pyproject: "[tool.ruff]\n[tool.black]"}, "format lint", "black --check {files}"},
		{files{pyproject: "[tool.ruff]", ci.WorkflowsDir + "ci.yml": "run: ruff check"}, "lint", ""},
		{files{pyproject: "[project.optional-dependencies]\ndocs = ['sphinx']\ntest = ['pytest>=8']\n", "uv.lock": ""}, "test", "--frozen --extra test python3"},
		{files{pyproject: "[dependency-groups]\ndev = ['pytest']\nqa = ['mypy', 'pytest']\n[tool.mypy]", "uv.lock": ""}, "typecheck test", "--frozen --group qa mypy"},

		{files{pyproject: "", "tests": "", "src/a/__init__.py": ""}, "test", `PYTHONPATH="$PWD/src`},
		{files{pyproject: "[tool.uv.workspace]\nmembers = ['a']", "a/" + pyproject: "project.name = 'a'", "a/test_a.py": ""},
			"test", "if_exists"},
		{files{"Cargo.toml": "", "clippy.toml": ""}, "format clippy test", "-D warnings"},
		{files{"pom.xml": "", "mvnw": "", "core/pom.xml": ""}, "test", "./mvnw -B verify"},
		{files{"build.gradle.kts": ""}, "test", "gradle --no-daemon check"},
		{files{"Gemfile": "gem 'rubocop'", ".rubocop.yml": "", ".rspec": ""}, "lint test", "bundle exec rspec"},
		{files{composerJSON: `{"scripts": {"test": ["phpunit"]}}`, "phpunit.xml": ""}, "test", "phpunit"},
		{files{"a.sln": "", "t/t.csproj": "xunit"}, "build test", "dotnet test --no-build"},
		{files{"api/go.mod": "", "web/package.json": tested, "examples/go.mod": ""},
			"build-api format-api lint-api test-api test-web", `files = ["/api/**/*.go"`},

		// Nothing runs twice, and nothing is published.
		{scripts(`"build": "tsc", "pretest": "npm run build", "test": "jest"`), "build test", "--ignore-scripts"},
		{scripts(`"build": "tsc", "test": "npm run build && jest"`), "test", "npm run test"},
		{scripts(`"build": "tsc", "lint": "xo", "test": "npm run build && jest"`), "build lint test", `"CI=true jest"`},
		{scripts(`"lint": "xo", "test": "npm run lint && npm run unit", "unit": "jest"`), "lint test", "npm run unit"},
		{monorepo(`"build": "npm run build -ws", "test": "npm run build && npm test -ws"`, `"build": "a", "test": "b"`, ""),
			"build test", `if_script = "test"`},
		{files{"Makefile": "test:\n\t./a\ncheck: test\n\t./b\n"}, "test check", "make -o test check"},
		{scripts(`"lint": "biome check .", "format": "biome format --write ."`), "lint", ""},
		{files{
			packageJSON: `{"scripts": {"test": "pnpm -C w -r test"}}`, "w/package.json": `{"workspaces": ["a"]}`,
			"w/a/package.json": tested,
		}, "test", "run test"},
		{scripts(`"build": "tsc && npm publish", "format": "prettier -w src"`), "format", `files = ["/src"]`},
		{files{"go.mod": "", "a_test.go": "", "Makefile": "GO = go\ntest:\n\t$(GO) test -race .\n"},
			"build format lint test", `test = "make test"`},
		{files{"go.mod": "", "a_test.go": "", "b/b_test.go": "", "Makefile": "test:\n\tgo test -race ./b\n"},
			"build format lint test", `test = "go test ./..."`},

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
	for want, contents := range map[string]files{
		"": {
			packageJSON:        `{"scripts": {"test": "run-s test:*", "test:a": "eslint", "pretest": "tsc"}}`,
			"eslint.config.js": "", "tsconfig.json": "",
		},
		"package.json: lint, test:e2e": scripts(`"test": "jest", "test:watch": "jest --watch", "test:e2e": "cypress",
			"lint": "eslint --fix", "start": "node ."`),
		"p/a/package.json: build": monorepo(`"build": "make", "test": "turbo test"`, `"build": "tsc"`, `"test": "jest"`),
		"Makefile: test-slow":     {"Makefile": "test: unit\nunit:\n\t./a\ntest-slow:\n\t./b\ninstall:\n\t./c\n"},
		"web/package.json: a project of its own": {
			"web/package.json": `{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}`, "testdata/go.mod": "",
		},
		".prettierrc: prettier; lefthook.yml: lefthook; meson.build: meson": {
			".prettierrc": "", "lefthook.yml": "", "meson.build": "",
		},
		"p/b/package.json: build": {
			packageJSON:        `{"workspaces": ["p/*"], "scripts": {"build": "pnpm --filter \"@own/*\" run build"}}`,
			"p/a/package.json": `{"name": "@own/a", "scripts": {"build": "tsc"}}`,
			"p/b/package.json": `{"name": "b", "scripts": {"build": "vite build"}}`,
		},
	} {
		tree := treeOf(contents)
		if got := strings.Join(Lines(LeftOut(tree, Jobs(tree))), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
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
