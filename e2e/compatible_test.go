package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A surface lists what programs can rely on, one fact a line.
type surface func(t *testing.T, e edition) []string

// TestTheReleasesSurfaceIsStillThere reads each list from both editions in the same way.
func TestTheReleasesSurfaceIsStillThere(t *testing.T) {
	t.Parallel()
	release := released(t)
	for name, list := range map[string]surface{
		"commands": commandsAndFlags, "config": configKeys, "mcp": mcpTools, "results": resultsOfATour, "codes": errorCodes, "api": publicAPI,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			then, now := list(t, release), list(t, today())
			slices.Sort(then)
			if then = slices.Compact(then); len(then) == 0 {
				t.Fatal("nothing was read from the release")
			}
			t.Logf("%d facts", len(then))
			if gone := slices.DeleteFunc(then, func(fact string) bool { return slices.Contains(now, fact) }); len(gone) > 0 {
				t.Errorf("these are gone:\n%s", strings.Join(gone, "\n"))
			}
		})
	}
}

func decoded[T any](t *testing.T, content []byte, err error) (value T) {
	t.Helper()
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	if err != nil {
		t.Fatalf("%v: %s", err, content)
	}
	return value
}

func commandsAndFlags(t *testing.T, e edition) (facts []string) {
	type flag struct{ Name, Short, Value string }
	type manual struct {
		Commands []struct {
			Verb  string
			Flags []flag
		}
		CommonFlags []flag `json:"common_flags"`
	}
	tools, _ := filepath.Glob(filepath.Join(e.bin, "git-discern*"))
	for _, tool := range tools {
		out, err := exec.Command(tool, "__describe").Output()
		described := decoded[manual](t, out, err)
		for _, command := range described.Commands {
			// Hooks and timers call a tool by its own name, so that counts too.
			line := filepath.Base(tool) + " " + command.Verb
			facts = append(facts, line)
			for _, f := range slices.Concat(command.Flags, described.CommonFlags) {
				facts = append(facts, fmt.Sprintf("%s --%s, with a value: %t", line, f.Name, f.Value != ""))
				if f.Short != "" {
					facts = append(facts, fmt.Sprintf("%s -%s is --%s", line, f.Short, f.Name))
				}
			}
		}
	}
	return facts
}

// A schema is the part of a JSON Schema that says which keys and values there are.
type schema struct {
	Type                 json.RawMessage
	Enum                 []string
	AnyOf                []schema
	Items                *schema
	Properties           map[string]schema
	AdditionalProperties json.RawMessage
}

func (s schema) facts(path string) (facts []string) {
	if s.Type != nil {
		facts = append(facts, fmt.Sprintf("%s takes %s", path, s.Type))
	}
	for _, value := range s.Enum {
		facts = append(facts, path+" may be "+value)
	}
	for _, form := range s.AnyOf {
		facts = append(facts, form.facts(path)...)
	}
	if s.Items != nil {
		facts = append(facts, s.Items.facts(path+"[]")...)
	}
	for name, property := range s.Properties {
		facts = append(facts, property.facts(path+"."+name)...)
	}
	// This one may also be a plain false.
	if other := (schema{}); json.Unmarshal(s.AdditionalProperties, &other) == nil {
		facts = append(facts, other.facts(path+".NAME")...)
	}
	return facts
}

// configKeys reads the schema, which a test of each edition holds to its loader.
func configKeys(t *testing.T, e edition) []string {
	content, err := os.ReadFile(filepath.Join(e.source, "docs/discern.schema.json"))
	return decoded[schema](t, content, err).facts("")
}

func mcpTools(t *testing.T, e edition) (facts []string) {
	r := (&mcpRig{T: t, dir: t.TempDir()}).connect(e.bin)
	for tool, err := range r.session.Tools(t.Context(), nil) {
		r.must(err)
		content, err := json.Marshal(tool.InputSchema)
		// Every argument may still be null, but Gemini refuses a schema that says so.
		content = []byte(strings.ReplaceAll(string(content), `["null","array"]`, `"array"`))
		facts = append(facts, decoded[schema](t, content, err).facts(tool.Name)...)
	}
	return facts
}

// tour runs in the main checkout. Each line is a script that ends in a command, which gets --json.
var tour = []string{
	"git discern help", "git discern version", "git discern done --help", "git discern done --no-such-flag",
	"git discern setup verify", "git discern setup", "git discern setup step 1", "git discern status", "git discern setup done",
	writePages + "; git discern setup done", "echo More. >>discern/guidance.md; git discern done",
	"git discern refresh", "git discern doctor",
	"git add -A; git commit -qm setup; git discern done --dry-run", "git discern done --rerun", "git discern done",
	"git discern standards", "git discern standards --pin", "git discern done --rev HEAD~",
	"echo ugly >notes; git discern prepare", "echo BAD >notes; git discern prepare", "git discern test", "git discern done --dry-run",
	"git checkout -q notes; git discern start one --dry-run", "git discern start one", "git discern start two", "git discern start red",
	"git discern start one", inTask("one", "git discern done"), inTask("two", "git discern worktree env"),
	inTask("red", "touch bad; git add bad; git commit -qm bad; git discern done"),
	"git discern status --all", "git discern accept --all --dry-run", "git discern accept one red",
	"cd ../repo.worktrees/two; git discern status", "cd ../repo.worktrees/two; git discern update",
	"cd ../repo.worktrees/two; git discern worktree ensure", "git discern accept two --squash --keep", "git discern uninstall",
	"git discern worktree drop red", "git discern worktree drop red --force", "rm -r ../repo.worktrees/two; git discern worktree prune",
	"git discern setup hooks", "git discern logbook", "git discern shim", "git discern sweep --force", "git discern uninstall",
	"echo '[oops' >>discern.toml; git discern done",
}

func inTask(name, script string) string {
	return fmt.Sprintf("cd ../repo.worktrees/%s; echo %[1]s >%[1]s; echo >edited; git add -A; git commit -qm %[1]s; %s", name, script)
}

// resultsOfATour has each command's exit status and error code, and the place and type of each value in its result.
// A step that runs has other fields than one that is replayed, so it is taken with watching and without.
func resultsOfATour(t *testing.T, e edition) []string {
	return append(takeTour(t, e, "DISCERN_OBSERVE=1"), takeTour(t, e, "DISCERN_OBSERVE=0")...)
}

func takeTour(t *testing.T, e edition, watching string) (facts []string) {
	s := newSiteWith(t, e)
	s.env = append(s.env, watching)
	for i, script := range tour {
		cmd := s.command("repo", "sh", "-ec", script+" --json")
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if len(out) == 0 {
			t.Fatalf("no result from the tools in %s: %s: %v\n%s", e.bin, script, err, &stderr)
		}
		reply, at := decoded[any](t, out, nil), fmt.Sprintf("%d, %s: ", i, script[strings.LastIndex(script, "git discern"):])
		facts = append(facts, fmt.Sprint(at, cmd.ProcessState, ", error ", jsonAt(reply, "error")))
		facts = append(facts, shapeOf(at, reply)...)
	}
	return facts
}

func shapeOf(path string, value any) []string {
	facts := []string{fmt.Sprintf("%s is a %T", path, value)}
	switch container := value.(type) {
	case map[string]any:
		for name, field := range container {
			facts = append(facts, shapeOf(path+"."+name, field)...)
		}
	case []any:
		for _, item := range container {
			facts = append(facts, shapeOf(path+"[]", item)...)
		}
	}
	return facts
}
