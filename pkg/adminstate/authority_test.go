package adminstate

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	return paths[1:]
}

func TestANewValidationEntryIsProbed(t *testing.T) {
	before := Entries()
	defer func() { registry = before }()
	dirs := Dirs{Worktree: t.TempDir(), Common: t.TempDir()}
	// A directory in a file's place denies a write even to root.
	blocked := filepath.Join(dirs.Common, folderName, "audit.json")
	must(t, os.MkdirAll(blocked, 0o755))

	register(Entry{name: "audit.json", shared: true})
	_, err := Prove(dirs)
	must(t, err)

	registry = before
	entry := register(Entry{name: "audit.json", shared: true, validation: true})
	authority, err := Prove(dirs)
	denied, ok := errors.AsType[*DeniedError](err)
	if !ok || denied.Path != blocked || authority != (Authority{}) {
		t.Fatalf("Prove = %v, %v", authority, err)
	}
	if exec.Command("sh", "-c", denied.ReproduceCommand()).Run() == nil {
		t.Errorf("%s succeeds", denied.ReproduceCommand())
	}

	must(t, os.Remove(blocked))
	authority, err = Prove(dirs)
	must(t, err)
	must(t, authority.Write(entry, nil))
}

func TestOnlyAProofWritesAndOnlyValidationState(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	proved, err := Prove(Dirs{Worktree: dir, Common: dir})
	must(t, err)
	for _, entry := range append(Entries(), Entry{}) {
		refusals := []error{Authority{}.Write(entry, nil), Authority{}.Remove(entry)}
		if !entry.validation {
			refusals = append(refusals, proved.Write(entry, nil), proved.Remove(entry))
		}
		for _, err := range refusals {
			if !errors.Is(err, ErrNoAuthority) {
				t.Errorf("%q: %v", entry.Name(), err)
			}
		}
	}
	must(t, proved.Write(GateReceipt, nil))
	must(t, proved.Remove(GateReceipt))
	must(t, proved.Remove(GateReceipt))
	if left := contents(dir); !slices.Equal(left, []string{"discern"}) {
		t.Errorf("left %q", left)
	}
}

func TestAProbeChangesNothingAndClearsUpAfterTheDead(t *testing.T) {
	dir, ended := t.TempDir(), exec.Command("true")
	must(t, ended.Run())
	live := ProbePrefix + strconv.Itoa(os.Getpid()) + "-1"
	for _, name := range []string{"receipt", live, ProbePrefix + strconv.Itoa(ended.Process.Pid) + "-1"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("kept"), 0o644))
	}
	must(t, Probe(Target{dir + "/receipt", File}, Target{dir + "/not/yet/there", File}, Target{dir + "/folder", Directory}))
	if err := Probe(Target{dir + "/receipt/below", File}); err == nil {
		t.Error("a file passed for a folder")
	}
	content, _ := os.ReadFile(dir + "/receipt")
	if left := contents(dir); string(content) != "kept" || !slices.Equal(left, []string{live, "receipt"}) {
		t.Errorf("left %q, with %q", left, content)
	}
}

func TestNoTwoEntriesShareAPath(t *testing.T) {
	// In a main checkout both scopes are one folder.
	seen := map[string]bool{}
	for _, entry := range Entries() {
		if seen[entry.Name()] || !filepath.IsLocal(entry.Name()) {
			t.Errorf("bad name %q", entry.Name())
		}
		seen[entry.Name()] = true
	}
}
