// Package recordtest opens the samples that released versions have left.
package recordtest

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/state/record"
)

// OpensWhole fails unless T has a field for all that is in each sample that
// pattern matches. retired names the fields that only said whether a pass may be reused.
func OpensWhole[T any](t *testing.T, pattern string, retired ...string) {
	t.Helper()
	here, _ := os.Getwd()
	root := here[:max(strings.LastIndex(here, "/internal/"), 0)]
	paths, _ := fs.Glob(os.DirFS(root), "e2e/testdata/formats-*/"+pattern)
	if len(paths) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	for _, path := range paths {
		content, err := os.ReadFile(filepath.Join(root, path))
		if err != nil || len(content) == 0 {
			t.Fatalf("%s is empty or cannot be read: %v", path, err)
		}
		for line := range bytes.Lines(content) {
			data, err := record.Decode[json.RawMessage](line)
			if err == nil {
				strict := json.NewDecoder(bytes.NewReader(without(data, retired)))
				strict.DisallowUnknownFields()
				err = strict.Decode(new(T))
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// without removes some fields from the objects of a document, at any depth.
func without(data json.RawMessage, fields []string) json.RawMessage {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case len(fields) == 0:
	case json.Unmarshal(data, &object) == nil:
		maps.DeleteFunc(object, func(name string, _ json.RawMessage) bool { return slices.Contains(fields, name) })
		for name, value := range object {
			object[name] = without(value, fields)
		}
		data, _ = json.Marshal(object)
	case json.Unmarshal(data, &list) == nil:
		for i, value := range list {
			list[i] = without(value, fields)
		}
		data, _ = json.Marshal(list)
	}
	return data
}
