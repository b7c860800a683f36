package hosts

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// install writes the host files of a project with both hosts and these files.
func install(t *testing.T, files map[string]string) (root string, c *config.Config, paths []string) {
	t.Helper()
	root, paths = t.TempDir(), slices.Collect(maps.Keys(files))
	for name, content := range files {
		writeFile(t, filepath.Join(root, name), content)
	}
	c, _ = config.Parse([]byte(`project.agents = ["claude_code", "codex"]`))
	changes, _, err := Changes(root, c, ReadSources(c, paths, detect.OnDisk(root)), Tools{true, true})
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range changes {
		writeFile(t, change.Path, change.New)
		paths = append(paths, change.Name)
	}
	return root, c, paths
}

func TestBothHostsGetTheSameRolesAndOneWriter(t *testing.T) {
	sixteen := map[string]string{
		specialistsDir + "wright.md":  "I want the name.",
		specialistsDir + "Wright.txt": bom + "---\r\ndescription: 'SQL: \"all\" of it'\r\ntools: Edit, Bash\r\npermissionMode: acceptEdits\r\n---\r\nBody\r\n",
		specialistsDir + "安全.md":      "\"\"\"\ndefault_permissions = \":workspace\"\n\\ \x1b \xff",
		specialistsDir + "empty.md":   "",
	}
	for len(sixteen) < 16 {
		sixteen[fmt.Sprintf("%sarea %d.md", specialistsDir, len(sixteen))] = "# An area\n\nCheck it."
	}
	for _, specialists := range []map[string]string{nil, sixteen} {
		root, c, paths := install(t, specialists)
		read := detect.OnDisk(root)
		claude, codex := map[string]string{}, map[string]string{}
		for _, name := range claudeProfiles.onDisk(root) {
			content, _ := read(name)
			fields, body := frontMatter(string(content))
			want := "Read, Grep, Glob plan"
			if fields["name"] == "discern-wright" {
				want = "Read, Grep, Glob, Edit, Write, Bash acceptEdits"
			}
			if got := fields["tools"] + " " + fields["permissionMode"]; got != want {
				t.Errorf("%s has %s", name, got)
			}
			body, _, _ = strings.Cut(body, "<!-- "+sumLabel)
			claude[fields["name"]] = strings.TrimSpace(string([]rune(body)))
		}
		for _, name := range codexProfiles.onDisk(root) {
			content, _ := read(name)
			var fields map[string]string
			if err := toml.Unmarshal(content, &fields); err != nil || len(fields) != 4 || fields["description"] == "" {
				t.Fatalf("%s: %v\n%s", name, err, content)
			}
			want := ":read-only"
			if fields["name"] == "discern-wright" {
				want = ":workspace"
			}
			if fields["default_permissions"] != want {
				t.Errorf("%s has %s", name, fields["default_permissions"])
			}
			codex[fields["name"]] = strings.TrimSpace(fields["developer_instructions"])
		}
		if len(claude) != 4+len(specialists) || claude["discern-wright"] == "" || !maps.Equal(claude, codex) {
			t.Errorf("the roles differ:\n%q\n%q", claude, codex)
		}
		if staleness := Stale(c, paths, read); staleness.Hint != "" {
			t.Errorf("fresh files are stale: %v", staleness)
		}
		if findings := Audit(root, c, paths); findings != nil {
			t.Errorf("fresh files have findings: %v", findings)
		}
	}
}

func TestAuditFindsASecondWriter(t *testing.T) {
	for name, change := range map[string][2]string{
		".claude/agents/discern-scout.md":     {"Glob", "Glob, Bash"},
		".claude/agents/discern-reviewer.md":  {"tools: Read, Grep, Glob\n", ""},
		".codex/agents/discern-reviewer.toml": {":read-only", ":workspace"},
		".codex/agents/discern-wright.toml":   {":workspace", ":read-only"},
	} {
		root, c, paths := install(t, nil)
		content, _ := detect.OnDisk(root)(name)
		writeFile(t, filepath.Join(root, name), strings.Replace(string(content), change[0], change[1], 1))
		if findings := Audit(root, c, paths); len(findings) == 0 || !findings[0].SingleWriter || !strings.HasPrefix(findings[0].Message, name) {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}

func TestStaleReadsNothingWithoutHosts(t *testing.T) {
	c, _ := config.Parse(nil)
	Stale(c, []string{"discern/guidance.md", agentsFile}, func(name string) ([]byte, bool) {
		t.Errorf("read %s", name)
		return nil, false
	})
}

func TestGuidanceFollowsItsPatternsAndLeavesOutTheOutput(t *testing.T) {
	c, _ := config.Parse([]byte(`guidance.sources = ["z.md", "*.md"]`))
	got := guidanceFiles(c, []string{agentsFile, "CLAUDE.md", ".claude/agents/discern-scout.md", "b.md", "a.md", "z.md"})
	if want := []string{"z.md", "a.md", "b.md"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
