package workspace

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
)

type tree map[string]string

func (t tree) files() Files {
	return NewFiles(slices.Sorted(maps.Keys(t)), func(name string) ([]byte, bool) {
		content, found := t[name]
		return []byte(content), found
	})
}

// describe writes each member as "dir>needs~what else it reaches".
func describe(t *testing.T, w *Workspace) string {
	t.Helper()
	g, err := w.Graph()
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, dir := range w.Dirs() {
		line := dir
		if needed := g.Needs(dir); needed != nil {
			line += ">" + strings.Join(needed, ",")
		}
		if rest := slices.DeleteFunc(g.Reaches(dir), func(other string) bool { return slices.Contains(g.Needs(dir), other) }); len(rest) > 0 {
			line += "~" + strings.Join(rest, ",")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, " ")
}

var samples = map[string]struct {
	tree tree
	want string
}{
	"no workspace": {tree{"package.json": `{"name": "a"}`, "go.mod": "module a\n", "Cargo.toml": "[package]\n", "pyproject.toml": ""}, ""},
	"npm": {tree{
		"package.json":       `{"workspaces": ["./p/*", "tool/", "!p/off"]}`,
		"p/a/package.json":   `{"name": "@x/a", "version": "2.1.0", "devDependencies": {"b": "^1.0.0"}}`,
		"p/b/package.json":   `{"name": "b", "version": "3.0.0", "dependencies": {"@x/a": "^2.0.0", "left-pad": "1"}}`,
		"p/c/package.json":   `{"name": "c", "optionalDependencies": {"t": "file:../../tool"}, "dependencies": {"b": "github:x/b"}}`,
		"p/c/e/package.json": `{"name": "fixture"}`, "p/off/package.json": "{}", "p/.old/package.json": "{}", "p/docs/README": "",
		"tool/package.json": `{"name": "tool"}`,
	}, "p/a~p/b p/b>p/a p/c>tool tool"},
	"yarn and bun": {tree{
		"package.json":   "{\n// The catalog.\n\"workspaces\": {\"packages\": [\"*\"], \"catalog\": {}},\n}\n",
		"a/package.json": `{"name": "a", "peerDependencies": {"b": "*"}}`,
		"b/package.json": `{"name": "b", "dependencies": {"a": "catalog:", "alias": "portal:../c"}}`,
		"c/package.json": `{"name": "c"}`,
	}, "a~b,c b>a,c c"},
	"pnpm": {tree{
		"pnpm-workspace.yaml": "packages:\n  - '!**/test/**'\n  - \"p/**\" # All.\ncatalog:\n  x: 1\n",
		"package.json":        `{"workspaces": ["other"], "devDependencies": {"lint": "workspace:*"}}`,
		"p/a/package.json":    `{"name": "@x/a"}`, "p/lint/package.json": `{"name": "lint"}`,
		"p/g/b/package.json":      `{"name": "b", "dependencies": {"old": "workspace:@x/a@^"}}`,
		"p/g/c/package.json":      `{"name": "c", "dependencies": {"b": "workspace:../b"}}`,
		"p/a/test/x/package.json": "broken", "p/a/node_modules/x/package.json": "{}", "other/package.json": "{}",
	}, "p/a~p/lint p/g/b>p/a~p/lint p/g/c>p/g/b~p/a,p/lint p/lint"},
	"a package within a package": {tree{
		"package.json": `{"workspaces": ["a", "a/demo"]}`, "a/package.json": "{}", "a/demo/package.json": "{}",
	}, "a~a/demo a/demo"},
	"go": {tree{
		"go.work":    "go 1.99.0\n\nnovelty on\nuse .\nuse (\n\t./lib // Shared.\n\t\"./a b\"\n\t./app/\n\t../outside\n)\n",
		"go.mod":     "module x.dev/m\n\nreplace x.dev/m/app => ./app\n",
		"lib/go.mod": "module x.dev/m/lib/v2\n", "lib/testdata/x.go": "package x\nimport \"x.dev/m\"\n",
		"lib/lib_test.go": "package lib\nimport \"x.dev/m/app/fake\"\n",
		"app/go.mod":      "module x.dev/m/app\nrequire (\n\tx.dev/m/lib/v2 v2.0.0 // indirect\n)\n",
		"a b/go.mod":      "module \"ab\"\n", "a b/main.go": "// A program.\npackage main\nimport (\n\t\"fmt\"\n\tm \"x.dev/m/sub\"\n)\nfunc {",
		"a b/empty.go": "",
	}, ". a b>. app>lib lib~app"},
	"cargo": {tree{
		"Cargo.toml": "[package]\nname = 'top'\nversion.workspace = true\n[dependencies]\nhelper = { path = 'helper' }\nout = { path = 'c/out' }\n" +
			"[workspace]\nmembers = ['c/*']\nexclude = ['c/out']\n[workspace.dependencies]\na = { path = 'c/a' }\n[patch.crates-io]\nb = { path = 'c/b' }\n",
		"helper/Cargo.toml": "[package]\n[target.'cfg(unix)'.build-dependencies.renamed]\npackage = 'b'\nversion = '1'\n",
		"c/a/Cargo.toml":    "[package]\n[dev-dependencies]\nb = { path = '../b' }\nserde = '1'\n",
		"c/b/Cargo.toml":    "[package]\n[dependencies]\na.workspace = true\n",
		"c/out/Cargo.toml":  "[package]\n", "fuzz/Cargo.toml": "[package]\n[workspace]\n",
	}, ".>helper~c/a,c/b c/a~c/b c/b>c/a helper>c/b~c/a"},
	"uv": {tree{
		"pyproject.toml":       "[tool.uv.workspace]\nmembers = ['p/*']\nexclude = ['p/off']\n",
		"p/a/pyproject.toml":   "[project]\nname = 'My_Lib'\n[dependency-groups]\ndev = ['b', { include-group = 'x' }]\n",
		"p/b/pyproject.toml":   "[project]\nname = 'b'\ndependencies = [' my.lib[fast]>=1; os_name == \"posix\"', 'cc']\n",
		"p/c/pyproject.toml":   "[project]\nname = 'c'\ndynamic = ['dependencies']\n",
		"p/d/pyproject.toml":   "[project]\nname = 'd'\ndynamic = ['dependencies']\n",
		"p/off/pyproject.toml": "[project]\nname = 'off'\n", "p/own/pyproject.toml": "[project]\n[tool.uv]\nmanaged = false\n",
		"uv.lock": "[[package]]\nname = 'c'\ndependencies = [{ name = 'b' }]\n",
	}, "p/a~p/b p/b>p/a p/c>p/b~p/a p/d~p/a,p/b,p/c"},
}

func TestMembersAndTheirDependencies(t *testing.T) {
	asWindowsSavesIt := func(content string) string { return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") }
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			for _, save := range []func(string) string{strings.Clone, asWindowsSavesIt} {
				saved := tree{}
				for name, content := range sample.tree {
					saved[name] = save(content)
				}
				w, err := Read(saved.files())
				if err != nil {
					t.Fatal(err)
				}
				if got := describe(t, w); got != sample.want {
					t.Errorf("got  %s\nwant %s", got, sample.want)
				}
				if g, _ := w.Graph(); g.Cycle() != nil {
					t.Errorf("found the cycle %v", g.Cycle())
				}
			}
		})
	}
}

func TestACycleIsNamed(t *testing.T) {
	w, _ := Read(tree{
		"package.json":   `{"workspaces": ["*"]}`,
		"a/package.json": `{"name": "a", "dependencies": {"b": "*"}}`,
		"b/package.json": `{"name": "b", "dependencies": {"c": "*"}}`,
		"c/package.json": `{"name": "c", "devDependencies": {"b": "*"}}`,
	}.files())
	g, _ := w.Graph()
	if got := g.Cycle(); !slices.Equal(got, []string{"b", "c", "b"}) {
		t.Errorf("the cycle is %v", got)
	}
}

func TestFoldersBecomeMembers(t *testing.T) {
	files := tree{
		"s/README": "", "s/a/deep/x": "", "s/old/x": "", "s/b/go.mod": "module b\n", "s/c/go.mod": "module c\nrequire b v0.0.0\n",
	}.files()
	w, _ := Read(files)
	if got := describe(t, w.With(files.Folders([]string{"s/*/", "!s/old"}))); got != "s/a s/b s/c>s/b" {
		t.Errorf("got %s", got)
	}
}

func TestABrokenManifestIsNamed(t *testing.T) {
	for name, files := range map[string]tree{
		"pnpm-workspace.yaml": {"pnpm-workspace.yaml": "packages: [a"},
		"package.json":        {"package.json": `{"workspaces": ["@(a|b)"]}`},
		"a/package.json":      {"package.json": `{"workspaces": ["a"]}`, "a/package.json": "<<<<<<<"},
		"go.work":             {"go.work": "use (\n"},
		"a/Cargo.toml":        {"Cargo.toml": "[workspace]\nmembers = ['a']", "a/Cargo.toml": "[package"},
		"pyproject.toml":      {"pyproject.toml": "[tool.uv.workspace]\nmembers = 3"},
	} {
		w, err := Read(files.files())
		if err == nil {
			_, err = w.Graph()
		}
		if !result.Is(err, result.InvalidConfig) || !strings.Contains(err.Error(), "from "+name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
