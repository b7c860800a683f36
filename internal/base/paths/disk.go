package paths

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether anything is at path, even a symlink that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a folder, or leads to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Real resolves symlinks as far as the path exists, as Git records paths.
func Real(path string) string { return Resolver{}.Real(path) }

// A Resolver is for many paths at one moment. It looks only once at each folder that they share.
type Resolver map[string]resolved

type resolved struct {
	path   string
	exists bool
}

// Real is the function of that name.
func (r Resolver) Real(path string) string { return r.resolve(path).path }

func (r Resolver) resolve(path string) resolved {
	found, isKnown := r[path]
	if !isKnown {
		found = r.look(path)
		r[path] = found
	}
	return found
}

func (r Resolver) look(path string) resolved {
	if filepath.Dir(path) == path {
		return resolved{path, true}
	}
	// Cleaning would take a ".." out together with the symlink before it.
	if filepath.Clean(path) != path {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return resolved{target, true}
		}
		return r.resolve(filepath.Clean(path))
	}
	dir := r.resolve(filepath.Dir(path))
	path = filepath.Join(dir.path, filepath.Base(path))
	if !dir.exists {
		return resolved{path, false}
	}
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return resolved{path, err == nil}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return resolved{target, true}
	}
	return resolved{path, false}
}
