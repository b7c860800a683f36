package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/run/trace"
)

type quiet struct{ result.Progress }

func (quiet) Output(string, []byte) {}

func TestAWatchedTaskHasOneRecordOrSaysWhyNot(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	r := New(quiet{})
	defer r.Close()
	report := r.Run(t.Context(), Task{
		Commands: []string{": >made", "test -e made && exit 3"}, Root: root, Env: os.Environ(), Watch: &trace.Options{},
	})
	if report.Outcome != result.Failed {
		t.Errorf("got %+v", report)
	}
	if err := trace.Check(); err != nil {
		if report.Trace.Refused != err.Error() {
			t.Errorf("refused for %q", report.Trace.Refused)
		}
	} else if made := report.Trace.Paths[root+"/made"]; made.Use != trace.Created {
		t.Errorf("got %+v", made)
	}
}
