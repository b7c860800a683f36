package sweep

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

const expired = tempdir.Lifetime + time.Minute

func newRepository(t *testing.T) adminstate.Dirs {
	dir := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	return adminstate.Dirs{Worktree: dir, Common: dir}
}

func plant(t *testing.T, name string, age time.Duration) string {
	t.Helper()
	path, then := filepath.Join(os.TempDir(), name), time.Now().Add(-age)
	if err := errors.Join(os.MkdirAll(path, 0o700), os.Chtimes(path, then, then)); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectPage(t *testing.T, admin adminstate.Dirs, options Options, want Page) {
	t.Helper()
	got, err := Run(t.Context(), admin, options)
	if got.Reason = ""; got != want || err != nil {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestFreshFoldersCannotStarveOldOnes(t *testing.T) {
	admin, force := newRepository(t), Options{Force: true}
	for i := range Budget + 100 {
		plant(t, fmt.Sprintf("discern-run-%04d", i), tempdir.Lifetime-time.Hour)
		plant(t, fmt.Sprintf("discern-self-%04d", i), expired)
	}
	expectPage(t, admin, force, Page{Ran: true, Inspected: Budget})
	expectPage(t, admin, force, Page{Ran: true, Inspected: Budget, Removed: Budget - 100})
	// The third page wraps round to the start.
	plant(t, "discern-run-0000", expired)
	expectPage(t, admin, force, Page{Ran: true, Inspected: Budget, Removed: 201})
}

func TestNextNamesAgreesWithSorting(t *testing.T) {
	newRepository(t)
	random := rand.New(rand.NewPCG(1, 2))
	plant(t, "unrelated", 0)
	names := make([]string, 2*Budget+50)
	for i := range names {
		names[i] = filepath.Base(plant(t, fmt.Sprint("discern-run-", random.Uint32()), 0))
	}
	slices.Sort(names)
	for _, at := range []int{0, Budget, Budget + 49, Budget + 50, len(names) - 1} {
		got, err := nextNames(t.Context(), os.TempDir(), names[at])
		if err != nil || !slices.Equal(got, slices.Concat(names[at+1:], names)[:Budget]) {
			t.Errorf("after name %d: %d names, %v", at, len(got), err)
		}
	}
}

func TestWhenAPageIsDue(t *testing.T) {
	admin := newRepository(t)
	for age, due := range map[time.Duration]bool{59 * time.Minute: false, 61 * time.Minute: true, -time.Hour: true} {
		if err := record.Write(admin.Path(adminstate.SweepCursor), cursor{At: time.Now().Add(-age)}); err != nil {
			t.Fatal(err)
		}
		expectPage(t, admin, Options{}, Page{Ran: due})
		expectPage(t, admin, Options{}, Page{})
	}
	held, err := lock.Try("", admin.Path(adminstate.SweepLock))
	if err != nil {
		t.Fatal(err)
	}
	defer held.Release()
	expectPage(t, admin, Options{Force: true}, Page{})
}

func TestALiveRunAndOtherUsersAreSpared(t *testing.T) {
	admin := newRepository(t)
	live, err := tempdir.Run.Create()
	if err != nil {
		t.Fatal(err)
	}
	plant(t, filepath.Base(live.Path), expired)
	inspected := 2
	// Only root can give a folder away.
	if foreign := plant(t, "discern-run-7", expired); os.Chown(foreign, os.Geteuid()+1, -1) != nil && os.Remove(foreign) == nil {
		inspected--
	}
	expectPage(t, admin, Options{Force: true}, Page{Ran: true, Inspected: inspected})
	live.Keep()
	expectPage(t, admin, Options{Force: true}, Page{Ran: true, Inspected: inspected, Removed: 1})
}

func TestOnlyWhatTheToolsMadeIsRemoved(t *testing.T) {
	admin := newRepository(t)
	made, err := tempdir.Work.Create()
	if err != nil {
		t.Fatal(err)
	}
	made.Keep()
	own := filepath.Base(made.Path)
	isOurs := map[string]bool{
		own + "/anything": true, "discern-run-3735928559/1-test.log": true, "discern-self-12/discern": true, "discern-work-99/index": true,
		own + "-copy/anything": false, "discern-run-" + own[len(tempdir.Work):] + "/anything": false,
		"discern-work-notes/index": false, "discern-test-repo/.git": false, "discern-run-/1-test.log": false,
		"discern-run-20261225/notes.md": false, "discern-work-1/.git": false, "discern-test-2/.git": false,
	}
	for path := range isOurs {
		plant(t, path, expired)
		plant(t, filepath.Dir(path), expired)
	}
	if _, err := Run(t.Context(), admin, Options{}); err != nil {
		t.Fatal(err)
	}
	for path, want := range isOurs {
		if _, err := os.Stat(filepath.Join(os.TempDir(), path)); (err != nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}
