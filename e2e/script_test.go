package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// commands are what scripts may call beside testscript's own. Test files add to it.
var commands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"repo": makeRepo, "commit": commitAll, "json": checkJSON, "lines": checkLines, "sh": runShell, "capture": captureStdout,
}

// conditions are what scripts may ask in [brackets]. Test files add to it.
var conditions = map[string]func() bool{}

// TestScripts runs testdata/AREA/*.txtar as TestScripts/AREA/NAME.
func TestScripts(t *testing.T) {
	t.Parallel()
	areas, err := scriptsByArea()
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range slices.Sorted(maps.Keys(areas)) {
		t.Run(area, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files: areas[area], Cmds: commands, RequireExplicitExec: true, RequireUniqueNames: true,
				Condition: func(name string) (bool, error) { return conditions[name](), nil },
				Setup: func(env *testscript.Env) error {
					env.Values[scriptKey{}] = env.T()
					isolated, err := isolatedEnv(env.WorkDir)
					for _, variable := range append(isolated, "BIN="+binDir, "SOURCE="+sourceDir) {
						name, value, _ := strings.Cut(variable, "=")
						env.Setenv(name, value)
					}
					return err
				},
			})
		})
	}
}

var goCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
})

// makeRepo is `repo DIR [INIT-FLAG…]`: commit what DIR holds to a new repository, and go there.
func makeRepo(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o755))
	ts.Check(ts.Chdir(args[0]))
	ts.Check(ts.Exec("git", append([]string{"init", "--quiet"}, args[1:]...)...))
	commitAll(ts, false, []string{"Start"})
}

// commitAll is `commit [MESSAGE]`: commit every change.
func commitAll(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message", strings.Join(append(args, "."), " ")))
}

// runShell is `[!] sh SCRIPT`.
func runShell(ts *testscript.TestScript, negated bool, args []string) {
	if err := ts.Exec("sh", append([]string{"-ec"}, args...)...); (err != nil) != negated {
		ts.Fatalf("sh ended with: %v", err)
	}
}

// captureStdout is `capture NAME [PATH]`: set a variable to the last stdout, or to a value of its JSON.
func captureStdout(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		value = jsonValue(ts, args[1])
	}
	ts.Setenv(args[0], value)
}

// checkLines is `lines FILE N [LINE]`: FILE has N lines, or N that equal LINE. A missing file has none.
func checkLines(ts *testscript.TestScript, _ bool, args []string) {
	content, _ := os.ReadFile(ts.MkAbs(args[0]))
	count := 0
	for line := range strings.Lines(string(content)) {
		if len(args) < 3 || strings.TrimSuffix(line, "\n") == args[2] {
			count++
		}
	}
	if strconv.Itoa(count) != args[1] {
		ts.Fatalf("%s has %d such lines, want %s:\n%s", args[0], count, args[1], content)
	}
}

// checkJSON is `[!] json PATH=VALUE… PATH~REGEXP…`, on the last stdout, which
// must be one object. PATH is dotted. In a list, a part is an index, "len" for
// the length, or the "name" of an item. Anything but a string compares as JSON.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	for _, arg := range args {
		at := strings.IndexAny(arg, "=~")
		got, want := jsonValue(ts, arg[:at]), arg[at+1:]
		matches := got == want
		if arg[at] == '~' {
			matches = regexp.MustCompile(want).MatchString(got)
		}
		if matches == negated {
			ts.Fatalf("%s is %s", arg[:at], got)
		}
	}
}

func jsonValue(ts *testscript.TestScript, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	return jsonAt(value, path)
}

func jsonAt(value any, path string) string {
	for path != "" {
		part, rest, _ := strings.Cut(path, ".")
		switch container := value.(type) {
		case map[string]any:
			value = container[part]
		case []any:
			value, rest = itemAt(container, path)
		default:
			value = nil
		}
		path = rest
	}
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func itemAt(list []any, path string) (item any, rest string) {
	part, rest, _ := strings.Cut(path, ".")
	if part == "len" {
		return len(list), rest
	}
	if index, err := strconv.Atoi(part); err == nil && index < len(list) {
		return list[index], rest
	}
	for _, item := range list {
		if rest, ok := strings.CutPrefix(path+".", jsonAt(item, "name")+"."); ok {
			return item, strings.TrimSuffix(rest, ".")
		}
	}
	return nil, ""
}
