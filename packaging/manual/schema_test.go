package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/git-discern/git-discern/internal/project/config"
)

// validator checks TOML against the generated schema, as an editor does.
func validator(t *testing.T) func(source string) error {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := schemaJSON()
	must(err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource(schemaFile, document))
	schema, err := compiler.Compile(schemaFile)
	must(err)
	return func(source string) error {
		var instance any
		must(toml.Unmarshal([]byte(source), &instance))
		return schema.Validate(instance)
	}
}

// keyPaths lists every dotted key that the schema knows, with x for a chosen name.
func keyPaths(prefix string, schema *config.Schema) (paths []string) {
	children := maps.Clone(schema.Properties)
	if schema.Additional != nil && schema.Additional.Not == nil {
		children = map[string]*config.Schema{"x": schema.Additional}
	}
	for _, key := range slices.Sorted(maps.Keys(children)) {
		paths = append(append(paths, prefix+key), keyPaths(prefix+key+".", children[key])...)
	}
	for _, choice := range schema.AnyOf {
		paths = append(paths, keyPaths(prefix, choice)...)
	}
	return paths
}

// withKey is a valid config with one key set to value.
func withKey(path, value string) string {
	source := path + " = " + value + "\n"
	for _, line := range []string{
		`jobs.x.run = "true"`, `jobs.x.stage = "test"`, `generated.x.run = "true"`, `generated.x.paths = "a"`, `scopes.x.paths = "a"`,
		`jobs.x.each = "a"`, `generated.x.each = "a"`,
		`standards.x.run = "true"`, `standards.x.direction = "up"`, `standards.x.limit = 1`, `checkpoints.x.paths = "a"`,
	} {
		if !strings.HasPrefix(line, path+" ") && !strings.HasPrefix(line, path+".") {
			source += line + "\n"
		}
	}
	return source
}

// beyondTheSchema are the loader's rules that the schema does not state: mostly
// those that compare one key with another.
var beyondTheSchema = []string{
	"there is no job", "must state its stage", `either "run" or "producer"`, "exactly one of files", "found an empty list",
	"must be one word", "a path inside the worktree", "per_file needs",
}

func TestSchemaAndLoaderAgreeOnEveryKey(t *testing.T) {
	validate := validator(t)
	values := []string{
		"true", "0", "1", "-1", "1.5", "10001", `""`, `" "`, `"word"`, `"10m"`, `"1h30m"`, `"90"`, `"up"`, `"fix"`, `"check"`, `"on-demand"`,
		"[]", `["a", "b"]`, `[""]`, "[1]", "{}", `{ unheard_of = "a" }`, `{ "not a name" = "a" }`, `{ files = "a" }`,
	}
	paths := keyPaths("", config.Describe())
	if !slices.Contains(paths, "standards.x.per.lines") {
		t.Fatalf("the walk misses nested keys: %v", paths)
	}
	for _, path := range paths {
		accepted := false
		for _, value := range values {
			source := withKey(path, value)
			loaded, loadErr := config.Parse([]byte(source))
			schemaErr := validate(source)
			// Under [checkpoints] the loader gives a hint where the schema objects.
			if strings.HasPrefix(path, "checkpoints") && schemaErr != nil && len(loaded.Hints) > 0 {
				loadErr = errors.New(loaded.Hints[0])
			}
			switch problem := fmt.Sprint(loadErr); {
			case loadErr == nil && schemaErr != nil:
				t.Errorf("%s = %s loads, but the schema says: %v", path, value, schemaErr)
			case loadErr != nil && schemaErr == nil && !slices.ContainsFunc(beyondTheSchema, func(rule string) bool { return strings.Contains(problem, rule) }):
				t.Errorf("%s = %s fits the schema, but the loader says: %v", path, value, loadErr)
			}
			accepted = accepted || schemaErr == nil && len(loaded.Hints) == 0
		}
		if !accepted && strings.Count(path, ".") != 1 {
			t.Errorf("%s takes none of the values", path)
		}
	}
}

func TestExamplesLoadWithoutHintsAndFitTheSchema(t *testing.T) {
	validate := validator(t)
	paths, _ := filepath.Glob("../../examples/*/" + config.FileName)
	if len(paths) < 4 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if loaded, err := config.Parse(source); err != nil || len(loaded.Hints) > 0 || len(loaded.Jobs) == 0 {
			t.Errorf("%s: error %v, hints %q, %d jobs", path, err, loaded.Hints, len(loaded.Jobs))
		}
		if err := validate(string(source)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
