package snapshot

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/git/gittest"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Whatever happens to the folders and the index, a scan that goes by earlier
// listings must find what one finds that lists everything.
func TestEarlierListingsHideNothing(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 0)), gittest.New(t)
	if !stampsFolders(r.Dir) {
		t.Skip("the temp directory's file system is not one whose folders are remembered")
	}
	folder := func(i int) string { return fmt.Sprintf("top%d/dir%d", i%5, i) }
	const folders = 160
	for i := range folders {
		r.Write(folder(i)+"/a", "")
		r.Write(folder(i)+"/a.b", "")
	}
	r.Write(".gitignore", "*.o\n")
	r.Commit("First")
	repo := r.Open()
	earlier, err := Scan(t.Context(), repo)
	r.Check(err)
	for step := range 40 {
		dir, other := r.Path(folder(random.IntN(folders))), r.Path(folder(random.IntN(folders)))
		before := digests.Stat(dir)
		switch step % 8 {
		case 0, 1:
			_ = os.WriteFile(dir+[]string{"/new", "/new.o"}[step%2], nil, 0o644)
		case 2:
			_ = os.Rename(dir+"/a", dir+"/A")
		case 3:
			_ = os.Remove(dir + "/a.b")
		case 4:
			r.Git("rm", "--quiet", "--cached", "--ignore-unmatch", dir+"/a")
		case 5:
			_ = os.Rename(dir, r.Path("../aside"))
			_ = os.Rename(other, dir)
			_ = os.Rename(r.Path("../aside"), other)
		case 6:
			r.Write(folder(random.IntN(folders))+"/below/new", "")
		case 7:
			r.Git("add", "--all")
		}
		// Tools such as rsync and tar put a folder's time back.
		_ = os.Chtimes(dir, time.Time{}, time.Unix(0, before.Mtime))
		digests.Settle(time.Now().UnixNano())

		memo := digests.Open(repo.Admin)
		stored, err := ScanWith(t.Context(), repo, Options{Digests: memo})
		r.Check(err)
		memo.Save()
		earlier, err = earlier.Rescan(t.Context())
		r.Check(err)
		want, err := Scan(t.Context(), repo)
		r.Check(err)
		for _, got := range []*Tree{stored, earlier} {
			if !slices.Equal(got.Files, want.Files) || !slices.Equal(got.Dirty, want.Dirty) || !slices.Equal(got.Ignored, want.Ignored) {
				t.Fatalf("step %d: dirty %q and ignored %q, but afresh %q and %q", step, got.Dirty, got.Ignored, want.Dirty, want.Ignored)
			}
		}
	}
	if note := digests.Open(repo.Admin).Note("listings of " + repo.Root); len(note) == 0 {
		t.Error("no listing was stored, so nothing was tried")
	}
}
