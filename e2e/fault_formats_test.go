package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

// The samples were written by real runs, and never change. Each package that
// stores a record also opens its own, field by field, in its format_test.go.
func samplesDir() string { return filepath.Join(sourceDir, "e2e/testdata/formats-1") }

// sampleOf finds an entry's latest sample: formats-N has what release N added.
func sampleOf(entry adminstate.Entry) string {
	samples, _ := filepath.Glob(filepath.Join(sourceDir, "e2e/testdata/formats-*/state", entry.Name()))
	if len(samples) == 0 {
		return filepath.Join(sourceDir, "e2e/testdata/formats-2/state", entry.Name())
	}
	return samples[len(samples)-1]
}

func TestFormatsHaveASampleOfEveryEntry(t *testing.T) {
	for _, entry := range adminstate.Entries() {
		if info, err := os.Stat(sampleOf(entry)); err != nil || info.IsDir() != (entry.Kind() == adminstate.Directory) {
			t.Errorf("add what a real run writes as %s", sampleOf(entry))
		}
	}
}

// TestFormatsAreUnderstood makes the samples' repository again, commit for
// commit, and has the tools act on the state that a killed landing left in it.
func TestFormatsAreUnderstood(t *testing.T) {
	t.Parallel()
	s := newFaultSite(t, "")
	s.env = append(s.env, "SAMPLES="+samplesDir())
	s.sh("repo", `cp "$SAMPLES/discern.toml" .; git add -A; git commit -qm config
		git switch -qc agent/one; echo one >one; git add one; git commit -qm one; git switch -q main
		cp -R "$SAMPLES/state" .git/discern`)
	s.says("logbook", "", `"verb":"done"`, `"values":[5`)
	s.says("accept --all", "", `"landed":["agent/one"]`, `"gate_ran":false`)
	s.sh("repo", `test -f one; git notes --ref discern show main | cmp - "$SAMPLES/note"`)
	s.says("uninstall", "provisioned_resources", "db of /nonexistent/shop/repo.worktrees/one")
	// The sample identity, which is the main checkout's here, owns that resource.
	s.says("worktree prune", "", `"effects":[]`)
	s.sh("repo", "rm .git/discern/identity.json")
	s.says("worktree prune", "", `"name":"resources.db.destroy"`)
	// A key that is no longer known would get a hint.
	s.says("done --rerun", "", `"name":"scopes.web"`, `"name":"generated.list"`, `"name":"density","value":1000`, `"hints":[]`)
}
