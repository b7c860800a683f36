package paths

import (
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
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return resolved
	}
	return filepath.Join(Real(filepath.Dir(path)), filepath.Base(path))
}
