// Package tempdir is the registry of what the tools put in the OS temp
// directory. All of it is made here, so all of it is known to the sweep.
package tempdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// Lifetime is how long a folder is kept once its run has ended.
const Lifetime = 24 * time.Hour

// A Family is the name prefix of one kind of folder.
type Family string

// The families.
const (
	Run  Family = "discern-run-"  // One run's job logs.
	Self Family = "discern-self-" // A shim, where .git cannot be written.
	Work Family = "discern-work-" // A throwaway index or object directory, or a copy of what is staged.
	Test Family = "discern-test-" // This project's own tests.
)

// A Folder is private to its user, and locked while its run lives.
type Folder struct {
	Path string
	live *flock.Flock
}

// Create makes a folder of the family, with a random name.
func (f Family) Create() (*Folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path := filepath.Join(parent, f.newName())
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, err
	}
	folder := &Folder{Path: path, live: liveLock(path)}
	// Where directories cannot be locked, the folder's age still protects it.
	_, _ = folder.live.TryRLock()
	return folder, nil
}

// Reopen takes up the folder that Create once made at path, or makes it again if
// it has been removed. It is Create if the path is no longer this user's to use.
func (f Family) Reopen(path string) (*Folder, error) {
	parent, _ := filepath.Abs(os.TempDir())
	if family, _ := familyOf([]byte(filepath.Base(path))); family != f || filepath.Dir(path) != parent {
		return f.Create()
	}
	_ = os.Mkdir(path, 0o700)
	folder := &Folder{Path: path, live: liveLock(path)}
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&(unix.S_IFMT|0o777) != unix.S_IFDIR|0o700 || int(stat.Uid) != os.Geteuid() {
		return f.Create()
	}
	_, _ = folder.live.TryRLock()
	return folder, os.Chtimes(path, time.Time{}, time.Now())
}

// Keep leaves the folder for the sweep.
func (f *Folder) Keep() { _ = f.live.Unlock() }

// Remove deletes the folder now; what it cannot delete, the sweep will.
func (f *Folder) Remove() {
	_ = RemoveAll(f.Path)
	f.Keep()
}

// IsLive reports whether a running process still uses the folder at path.
func IsLive(path string) bool {
	probe := liveLock(path)
	free, err := probe.TryLock()
	_ = probe.Unlock()
	return err == nil && !free
}

func liveLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// RemoveAll is os.RemoveAll that also gets through read-only folders, such as
// Go's module cache. It follows no symlink.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	unlockFolders(path)
	return os.RemoveAll(path)
}

func unlockFolders(path string) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return
	}
	_ = os.Chmod(path, 0o700)
	// Through a root, a folder that is swapped for a symlink leads nowhere else.
	root, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
}
