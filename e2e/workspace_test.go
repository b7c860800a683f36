package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/git-discern/git-discern/internal/project/workspace"
)

// A packageGraph has the packages that each one depends on directly, by their folders.
type packageGraph map[string][]string

func TestCargoAgreesOnTheGraph(t *testing.T) {
	t.Parallel()
	root := workspaceFor(t, "cargo")
	var metadata struct {
		Packages []struct {
			Manifest     string `json:"manifest_path"`
			Dependencies []struct{ Path string }
		}
	}
	askTool(t, root, &metadata, "cargo", "metadata", "--no-deps", "--offline", "--format-version", "1")
	theirs := packageGraph{}
	for _, each := range metadata.Packages {
		dir := filepath.Dir(each.Manifest)
		theirs[dir] = nil
		for _, dependency := range each.Dependencies {
			theirs[dir] = append(theirs[dir], dependency.Path)
		}
	}
	holdGraphTo(t, root, theirs)
}

func TestUVAgreesOnTheGraph(t *testing.T) {
	t.Parallel()
	root := workspaceFor(t, "uv")
	type edge struct{ ID string }
	var metadata struct {
		Members    []struct{ Path, ID string }
		Resolution map[string]struct {
			Name         string
			Dependencies []edge
		}
	}
	askTool(t, root, &metadata, "uv", "workspace", "metadata", "--offline", "--no-cache", "--no-python-downloads")
	theirs, dirOf := packageGraph{}, map[string]string{}
	for _, member := range metadata.Members {
		theirs[member.Path], dirOf[metadata.Resolution[member.ID].Name] = nil, member.Path
	}
	// Each extra and each group is a node of its own, with its project's name.
	for _, node := range metadata.Resolution {
		if dir, isMember := dirOf[node.Name]; isMember {
			for _, dependency := range node.Dependencies {
				theirs[dir] = append(theirs[dir], dirOf[metadata.Resolution[dependency.ID].Name])
			}
		}
	}
	holdGraphTo(t, root, theirs)
}

// workspaceFor unpacks a tool's workspace. E2E_WORKSPACE names another to use in its place, such as a clone of a real project.
func workspaceFor(t *testing.T, tool string) string {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		lacking(t, tool)
	}
	if root := os.Getenv("E2E_WORKSPACE"); root != "" {
		return root
	}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	archive, err := txtar.ParseFile(filepath.Join("workspaces", tool+".txtar"))
	if err == nil {
		err = txtar.Write(archive, root)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func askTool[T any](t *testing.T, root string, answer *T, program string, args ...string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, answer)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
}

// holdGraphTo wants the same members, no order that the tool does not ask for, and no package out of reach.
func holdGraphTo(t *testing.T, root string, absolute packageGraph) {
	t.Helper()
	relative := func(dir string) string {
		dir, _ = filepath.Rel(root, dir)
		return dir
	}
	theirs := packageGraph{}
	for dir, dependencies := range absolute {
		theirs[relative(dir)] = nil
		for _, other := range dependencies {
			if _, isMember := absolute[other]; isMember && other != dir {
				theirs[relative(dir)] = append(theirs[relative(dir)], relative(other))
			}
		}
	}
	ours, graph := readWorkspace(t, root)
	if want := slices.Sorted(maps.Keys(theirs)); len(want) < 2 || !slices.Equal(ours, want) {
		t.Fatalf("the members are %q, and the tool has %q", ours, want)
	}
	for dir := range theirs {
		if needs := graph.Needs(dir); slices.ContainsFunc(needs, func(other string) bool { return !slices.Contains(theirs[dir], other) }) {
			t.Errorf("%s needs %q, and for the tool only %q", dir, needs, theirs[dir])
		}
		if got, want := graph.Reaches(dir), theirs.reaches(dir); !slices.Equal(got, want) {
			t.Errorf("%s reaches %q, and for the tool %q", dir, got, want)
		}
	}
	if cycle := graph.Cycle(); cycle != nil {
		t.Errorf("the tool takes what was found to be a cycle: %q", cycle)
	}
}

func (g packageGraph) reaches(dir string) []string {
	all := []string{dir}
	for i := 0; i < len(all); i++ {
		for _, next := range g[all[i]] {
			if !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return slices.Sorted(slices.Values(all[1:]))
}

func readWorkspace(t *testing.T, root string) (members []string, graph *workspace.Graph) {
	t.Helper()
	var paths []string
	tree := os.DirFS(root)
	_ = fs.WalkDir(tree, ".", func(path string, found fs.DirEntry, err error) error {
		if err == nil && !found.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	slices.Sort(paths)
	w, err := workspace.Read(workspace.NewFiles(paths, func(path string) ([]byte, bool) {
		content, err := fs.ReadFile(tree, path)
		return content, err == nil
	}))
	if err == nil {
		graph, err = w.Graph()
	}
	if err != nil {
		t.Fatal(err)
	}
	return w.Dirs(), graph
}
