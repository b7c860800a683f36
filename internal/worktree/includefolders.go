package worktree

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
)

// emptyFolders lists those at or below the roots that the list selects. Git
// lists none of them. Each name ends in a slash.
func emptyFolders(home string, roots []string, list pattern.List) (found []string) {
	var visit func(dir string)
	visit = func(dir string) {
		entries, err := os.ReadDir(filepath.Join(home, dir))
		if err == nil && len(entries) == 0 && list.Matches(dir+"/") {
			found = append(found, dir+"/")
		}
		if dir != "" && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
			return
		}
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != ".git" {
				visit(filepath.Join(dir, entry.Name()))
			}
		}
	}
	for _, root := range roots {
		if dir := filepath.Join(home, root); paths.Real(dir) == dir && !strings.HasPrefix(root+"/", ".git/") {
			visit(root)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// folderCopies are the folders on the way to copied files. Each gets the mode
// of its original, which may be all that keeps a key in it private.
type folderCopies struct {
	from, to string
	modes    map[string]fs.FileMode
}

// prepare makes dir and the folders above it, writable until finish.
func (f folderCopies) prepare(dir string) error {
	if _, done := f.modes[dir]; done || dir == "." {
		return nil
	}
	if err := f.prepare(filepath.Dir(dir)); err != nil {
		return err
	}
	original, err := os.Stat(filepath.Join(f.from, dir))
	if err != nil {
		return err
	}
	to := filepath.Join(f.to, dir)
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(to); err != nil || !info.IsDir() {
		return err // A symlink leads to a folder that is not ours to change.
	}
	f.modes[dir] = original.Mode()
	return os.Chmod(to, original.Mode()|0o700)
}

// finish takes back the owner's rights where the original lacks them, deepest first.
func (f folderCopies) finish() (err error) {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(f.modes))) {
		if mode := f.modes[dir]; mode&0o700 != 0o700 {
			err = errors.Join(err, os.Chmod(filepath.Join(f.to, dir), mode))
		}
	}
	return err
}
