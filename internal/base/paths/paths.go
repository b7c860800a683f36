// Package paths compares paths as text, and asks the disk simple questions about them.
package paths

import (
	"path/filepath"
	"strings"
)

// Within reports whether a clean path is dir, or lies below it. Every path lies below "".
func Within(path, dir string) bool {
	return dir == "" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/' || dir == "/")
}

// Below reports whether path lies below dir, which must be named. They need not be clean.
func Below(path, dir string) bool {
	path = filepath.Clean(path)
	return dir != "" && path != filepath.Clean(dir) && Within(path, filepath.Clean(dir))
}
