package git_test

import (
	"os"
	"reflect"
	"syscall"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
)

func TestSplitAndSparseIndexesReadLikePlainOnes(t *testing.T) {
	for name, convert := range map[string][]string{
		"split":  {"update-index", "--split-index"},
		"sparse": {"sparse-checkout", "reapply", "--sparse-index"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.New(t)
			for _, path := range []string{"top", "in/a", "out/b", "out/deep/c", "intended"} {
				dir.Write(path, path)
				dir.Check(os.Chtimes(dir.Path(path), time.Time{}, time.Unix(1e9, 0)))
			}
			dir.Git("add", "top", "in", "out")
			dir.Git("commit", "-qm", "first")
			dir.Git("sparse-checkout", "set", "--cone", "in")
			dir.Git("add", "-N", "intended")
			repo, err := git.Open(t.Context(), dir.Dir)
			dir.Check(err)
			entries := func() []git.IndexEntry {
				index, err := repo.ReadIndex(t.Context())
				dir.Check(err)
				for i, entry := range index.Entries {
					if entry.SkipWorktree {
						index.Entries[i].Stat = git.CachedStat{}
					}
				}
				return index.Entries
			}
			want := entries()
			dir.Git(convert...)
			if got := entries(); !reflect.DeepEqual(got, want) || len(got) != 5 {
				t.Fatalf("got %+v\nwant %+v", got, want)
			}
			var onDisk syscall.Stat_t
			dir.Check(syscall.Stat(dir.Path("top"), &onDisk))
			if top := want[4].Stat; uint64(top.Inode) != onDisk.Ino&0xffffffff || top.Size != 3 || top.MtimeSec != 1e9 {
				t.Errorf("the cached stat data is %+v", top)
			}
		})
	}
}
