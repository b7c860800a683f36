// Package recordtest opens the samples that released versions have left.
package recordtest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/git-discern/git-discern/internal/record"
)

// OpensWhole fails unless T has a field for all that is in each sample that
// pattern matches. It is for the tests of a package directly in internal/.
func OpensWhole[T any](t *testing.T, pattern string) {
	t.Helper()
	paths, _ := filepath.Glob("../../e2e/testdata/formats-*/" + pattern)
	if len(paths) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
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
