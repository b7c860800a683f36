package detect

import (
	"strings"
	"testing"
)

func TestJobs(t *testing.T) {
	const tested = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		files map[string]string
		// has are parts of the config, which defines count jobs.
		has   []string
		count int
	}{
		{map[string]string{"README": ""}, nil, 0},
		{map[string]string{"go.mod": "", "Makefile": "test:\n", "package.json": tested}, []string{`test = "go test`, `test-node = { stage = "test"`}, 5},
		{map[string]string{"package.json": "\ufeff" + tested, "yarn.lock": ""}, []string{"CI=true yarn run test"}, 1},
		{map[string]string{"package.json": tested, "bun.lock": ""}, []string{"bun run test"}, 1},
		{map[string]string{"package.json": `{"packageManager": "pnpm@9", "scripts": {"lint": "eslint ."}}`}, []string{"pnpm run lint"}, 1},
		{map[string]string{"package.json": `{"scripts": {"lint": "eslint --fix", "test": "echo no test specified"}}`}, nil, 0},
		{map[string]string{"package.json": `{"scripts": {"lint": "npm run a", "a": "npm run lint && pnpm b", "b": "prettier -w ."}}`}, nil, 0},
		{map[string]string{"package.json": `{"scripts": {"test": "jest", "pretest": "standard --fix"}}`}, []string{"--ignore-scripts"}, 1},
		{map[string]string{"package.json": `{broken`}, []string{"npm test"}, 1},
		{map[string]string{"Cargo.toml": "", "Cargo.lock": ""}, []string{"cargo fmt --all --check", "--locked"}, 2},
		{map[string]string{"package.json": `{"scripts": {"test": "eslint --fix . && jest"}}`}, []string{"npm run test"}, 1},
		{map[string]string{"pyproject.toml": "[tool.ruff]", "tests": "", "uv.lock": ""}, []string{"uv run --frozen ruff check --no-fix", "no:cacheprovider"}, 2},
		{map[string]string{"Makefile": "test := 1\nall check: x\n\techo lint: no\n# lint: no\n"}, []string{`test = "make check"`}, 1},
	} {
		jobs := Jobs(func(path string) ([]byte, bool) {
			content, found := c.files[path]
			return []byte(content), found
		})
		for _, part := range c.has {
			if !strings.Contains(TOML(jobs), part) {
				t.Errorf("%v: no %s in\n%s", c.files, part, TOML(jobs))
			}
		}
		if len(jobs) != c.count {
			t.Errorf("%v: got %v", c.files, jobs)
		}
	}
}
