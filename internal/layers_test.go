package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/git-discern/git-discern/"

// layers are the folders of internal/, from the bottom up. A package imports
// only from its own folder and from those before it.
var layers = []string{"base", "state", "git", "project", "run", "gate", "share", "worktree", "setup", "landing", "status", "cli"}

// layerOf returns the folder of internal/ that holds a package, or "".
func layerOf(path string) string {
	rest, isInternal := strings.CutPrefix(path, "internal/")
	if !isInternal {
		return ""
	}
	folder, _, _ := strings.Cut(rest, "/")
	return folder
}

func TestImportsPointDown(t *testing.T) {
	for path, imports := range listed(t, "Imports", "internal/...") {
		layer := layerOf(path)
		allowed := layers[:slices.Index(layers, layer)+1]
		if layer == "cli" {
			allowed = []string{"base", "cli"} // It serves any command, so it knows none.
		}
		if layer != "" && !slices.Contains(layers, layer) {
			t.Errorf("%s is in no layer", path)
		}
		for _, imported := range imports {
			if other := layerOf(imported); other != "" && !slices.Contains(allowed, other) {
				t.Errorf("%s imports %s, which is not below it", path, imported)
			}
		}
	}
}

func TestTheGateKnowsNothingOfTheSweep(t *testing.T) {
	for path, linked := range listed(t, "Deps", "internal/gate/...") {
		if slices.Contains(linked, "internal/state/sweep") {
			t.Errorf("%s depends on the sweep", path)
		}
	}
}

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

// The SDK of git-discern-mcp has net/http for transports that the server does not use.
func TestOnlyShareLinksANetworkClient(t *testing.T) {
	for tool, linked := range listed(t, "Deps", "cmd/...") {
		isShare := tool == "cmd/git-discern-share"
		if slices.Contains(linked, "internal/share") != isShare || slices.Contains(linked, "net") != isShare && tool != "cmd/git-discern-mcp" {
			t.Errorf("only git-discern-share may link net and internal/share, and %s differs", tool)
		}
	}
}
