// Package recordtest opens the samples that released versions have left.
package recordtest

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/state/record"
)

// OpensWhole fails unless T has a field for all that is in each sample that
// pattern matches.
func OpensWhole[T any](t *testing.T, pattern string) {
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
				strict := json.NewDecoder(bytes.NewReader(data))
				strict.DisallowUnknownFields()
				err = strict.Decode(new(T))
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
