package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/git-discern/git-discern/"

// layers go from the bottom up. A package imports only what comes before it.
var layers = [][]string{
	{"result", "text", "catalog", "engine", "group", "record", "tempdir", "metric", "pattern", "detect", "proc", "effect"},
	{"git", "config", "runner", "turns", "gittest", "record/recordtest"},
	{"gitobj", "trunk", "treestate", "store", "receipt", "shim", "sweep", "logbook", "identity", "ledger", "setupstate", "hosts", "githooks"},
	{"project", "executor", "plan"},
	{"gate", "worktree", "status"},
	{"scratch", "setup", "doctor"},
	{"landing"},
}

// frontEnd knows only the bottom layer, and only the executables use it.
var frontEnd = []string{"render", "cli"}

// listed returns each package's field, such as Imports, as `go list` has it.
func listed(t *testing.T, field, pattern string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+pattern).Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		packages[strings.Fields(line)[0]] = strings.Fields(line)[1:]
	}
	return packages
}

func TestImportsPointDown(t *testing.T) {
	for path, imports := range listed(t, "Imports", "internal/...") {
		name, isPackage := strings.CutPrefix(path, "internal/")
		order := slices.Concat(layers...)
		if slices.Contains(frontEnd, name) {
			order = slices.Concat(layers[0], frontEnd)
		}
		place := slices.Index(order, name)
		if isPackage && place < 0 {
			t.Errorf("%s is in no layer", path)
			continue
		}
		for _, imported := range imports {
			if other, inner := strings.CutPrefix(imported, "internal/"); inner && !slices.Contains(order[:place], other) {
				t.Errorf("%s imports %s, which is not below it", path, imported)
			}
		}
	}
}

func TestPublicPackagesStandAlone(t *testing.T) {
	for path, imports := range listed(t, "Imports", "pkg/...") {
		if at := slices.IndexFunc(imports, func(imported string) bool { return strings.HasPrefix(imported, "internal/") }); at >= 0 {
			t.Errorf("%s imports %s", path, imports[at])
		}
	}
}

func TestToolsLinkOnlyWhatTheyUse(t *testing.T) {
	linked := listed(t, "Deps", "cmd/...")
	for tool, unwanted := range map[string]string{
		"git-discern": ".", "git-discern-shim": "go-git", "git-discern-sweep": "go-git", "git-discern-mcp": "go-git",
	} {
		if len(linked["cmd/"+tool]) == 0 {
			t.Errorf("%s was not listed", tool)
		}
		for _, dependency := range linked["cmd/"+tool] {
			// Only the path of a package outside the standard library has a dot.
			if strings.Contains(dependency, unwanted) && !strings.Contains(dependency, "internal/") && !strings.HasPrefix(dependency, "vendor/") {
				t.Errorf("%s links %s", tool, dependency)
			}
		}
	}
}
