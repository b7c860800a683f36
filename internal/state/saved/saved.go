// Package saved keeps the ignored files of worktrees that were removed. They may be
// secrets, so they lie outside Git's objects, in folders that only their owner can enter.
package saved

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// The name of what is saved says when that was, and whether it may go.
const (
	timeLayout   = "20060102-150405.000"
	expiringMark = "-for-30-days"
	lifetime     = 30 * 24 * time.Hour
)

var expiringName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^/]+-(\d{8}-\d{6}\.\d{3})` + expiringMark + `(-|$)`)
})

// Name is what a folder or a ref is called that is saved now from a worktree.
func Name(worktree string, now time.Time, expires bool) string {
	name := text.Label(worktree, "worktree") + "-" + now.UTC().Format(timeLayout)
	if expires {
		name += expiringMark
	}
	return name
}

// Expiry is when what has this name may go. It is zero for what stays.
func Expiry(name string) time.Time {
	match := expiringName().FindStringSubmatch(name)
	if match == nil {
		return time.Time{}
	}
	at, err := time.Parse(timeLayout, match[1])
	if err != nil {
		return time.Time{}
	}
	return at.Add(lifetime)
}

// IsExpired reports whether the time of what has this name is up.
func IsExpired(name string) bool {
	at := Expiry(name)
	return !at.IsZero() && time.Now().After(at)
}

// MakeFolder returns the folder for the files that are saved under a name.
func MakeFolder(admin adminstate.Dirs, name string) (string, error) {
	store := admin.Path(adminstate.SavedFiles)
	if err := adminstate.MakeFolder(store); err != nil {
		return "", err
	}
	folder := filepath.Join(store, name)
	return folder, os.MkdirAll(folder, 0o700)
}

// Folders lists the paths of all that is kept, by name.
func Folders(admin adminstate.Dirs) (folders []string) {
	store := admin.Path(adminstate.SavedFiles)
	entries, _ := os.ReadDir(store)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(store, entry.Name()))
		}
	}
	return folders
}

// Expired lists those of the Folders whose time is up.
func Expired(admin adminstate.Dirs) (folders []string) {
	for _, folder := range Folders(admin) {
		if IsExpired(filepath.Base(folder)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// Measure lists the files in a folder, by their paths from there, and adds up their sizes.
func Measure(folder string) (files []string, bytes int64) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // What cannot be read is only not counted.
		}
		if info, err := entry.Info(); err == nil {
			files, bytes = append(files, name), bytes+info.Size()
		}
		return nil
	})
	return files, bytes
}
