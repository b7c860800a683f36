package digests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

func writeSettled(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	Settle(Stat(path).Ctime)
}

func TestWorkIsDoneOnceUntilAFileThatItLookedAtChanges(t *testing.T) {
	dir := t.TempDir()
	admin, there, missing := adminstate.Dirs{Common: dir, Worktree: dir}, filepath.Join(dir, "there"), filepath.Join(dir, "missing")
	runs := 0
	ask := func(want int) {
		t.Helper()
		memo := Open(admin)
		defer memo.Save()
		got := Trace(memo, "subject", func(stat func(string) Stamp) int {
			stat(there)
			stat(missing)
			runs++
			return runs
		})
		if got != want {
			t.Fatalf("got the answer of run %d, want that of run %d", got, want)
		}
	}
	writeSettled(t, there, []byte("one"))
	ask(1)
	ask(1)
	writeSettled(t, there, []byte("two"))
	ask(2)
	writeSettled(t, missing, nil)
	ask(3)
	ask(3)
}

func TestALargeFileGoesByItsBytesWhateverItsTimeSays(t *testing.T) {
	dir, memo, content := t.TempDir(), &Memo{}, make([]byte, 1<<20)
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	writeSettled(t, a, content)
	writeSettled(t, b, content)
	if memo.File(a) == "" || memo.File(a) != memo.File(b) {
		t.Fatal("equal files differ")
	}
	before, _ := os.Stat(b)
	content[len(content)-1] = 1
	writeSettled(t, b, content)
	if err := os.Chtimes(b, before.ModTime(), before.ModTime()); err != nil || memo.File(a) == memo.File(b) {
		t.Errorf("an edit that kept the size and the time went unseen (%v)", err)
	}
}
