package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/share/sharetest"
)

func bytesIn(t *testing.T, dir string) (total int64) {
	sharetest.Must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
		return err
	}))
	return total
}

func TestConcurrentWritersLeaveAFolderWithinItsLimit(t *testing.T) {
	const limit, writers = 10_000, 8
	dir := t.TempDir()
	sharetest.Must(t, parallel.Each(writers, writers, func(writer int) error {
		s := open(t, "file://"+dir, Options{Limit: limit})
		for i := range 5 {
			if err := s.Put(t.Context(), nameOf(writer*100+i), ContentOf(make([]byte, 1000))); err != nil {
				return err
			}
		}
		return s.Trim(t.Context())
	}))
	if total := bytesIn(t, dir); total == 0 || total > limit {
		t.Errorf("the folder holds %d bytes", total)
	}
	err := open(t, "file://"+dir, Options{Limit: limit}).Put(t.Context(), nameOf(1), ContentOf(make([]byte, limit+1)))
	if err == nil || !strings.Contains(err.Error(), "share.store_limit") {
		t.Error(err)
	}
}

func TestTrimTakesWhatWasUsedLongestAgoAndNothingForeign(t *testing.T) {
	dir := t.TempDir()
	s := open(t, "file://"+dir, Options{Limit: 25})
	stays := map[string]bool{
		fileOf(nameOf("read")): true, fileOf(nameOf("unread")): false, fileOf(nameOf("killed")) + partialMark + "A": false,
		"notes": true, "cas/notes": true, "cas/00/notes": true, "other/" + fileOf(nameOf(1)): true,
	}
	for name := range stays {
		path, then := filepath.Join(dir, name), time.Now().Add(-2*abandonedAfter)
		sharetest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		sharetest.Must(t, errors.Join(os.WriteFile(path, make([]byte, 10), 0o644), os.Chtimes(path, then, then)))
	}
	_, err := s.Size(t.Context(), nameOf("read"))
	sharetest.Must(t, err)
	sharetest.Must(t, s.Put(t.Context(), nameOf("new"), ContentOf(make([]byte, 10))))
	sharetest.Must(t, s.Trim(t.Context()))
	stays[fileOf(nameOf("new"))] = true
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFolderLeadsNowhereElse(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	s := open(t, "file://"+dir, Options{Limit: 100})
	mine := filepath.Join(outside, "mine")
	sharetest.Must(t, os.WriteFile(mine, []byte("mine"), 0o600))
	for name, plant := range map[string]func(path string) error{
		nameOf("link"): func(path string) error { return os.Symlink(mine, path) },
		nameOf("pipe"): func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		path := filepath.Join(dir, fileOf(name))
		sharetest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		sharetest.Must(t, plant(path))
		if _, err := s.Get(t.Context(), name); !errors.Is(err, ErrAbsent) {
			t.Error(err)
		}
		sharetest.Must(t, s.Put(t.Context(), name, ContentOf([]byte("mended"))))
	}
	sharetest.Must(t, os.Symlink(outside, filepath.Join(dir, "ac")))
	if s.Put(t.Context(), "ac/"+strings.Repeat("0", 64), ContentOf([]byte("out"))) == nil || bytesIn(t, outside) != 4 {
		t.Error("a write left the folder")
	}
}

func TestFilesGetTheFoldersPermissions(t *testing.T) {
	dir := t.TempDir()
	sharetest.Must(t, os.Chmod(dir, 0o770))
	sharetest.Must(t, open(t, "file://"+dir, Options{Limit: 100}).Put(t.Context(), nameOf(1), ContentOf(nil)))
	file := filepath.Join(dir, fileOf(nameOf(1)))
	for path, want := range map[string]fs.FileMode{file: 0o660, filepath.Dir(file): 0o770} {
		info, err := os.Stat(path)
		sharetest.Must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}
