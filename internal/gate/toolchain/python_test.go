package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// The hashes are those of Python's hashlib and base64, used as Poetry and Pipenv use them.
func TestTheEnvironmentsOfPoetryAndPipenvAreFound(t *testing.T) {
	home := t.TempDir()
	want := []string{home + "/.cache/pypoetry/virtualenvs/app-cEZ-_y4K-py3.12", home + "/.local/share/virtualenvs/app-AxPr5G8R"}
	for _, dir := range append(want, filepath.Dir(want[0])+"/app-AAAAAAAA-py3.12") {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	got := New(Source{Root: "/work/app", Tree: &snapshot.Tree{}}, ManifestIndex{}).managedVenvs(proc.Env{"HOME=" + home})
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
