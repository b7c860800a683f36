// Package paths compares clean paths as text.
package paths

import "strings"

// Within reports whether path is dir, or lies below it. Every path lies below "".
func Within(path, dir string) bool {
	return dir == "" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/' || dir == "/")
}

// Below reports whether path lies below dir, which must be named.
func Below(path, dir string) bool { return dir != "" && path != dir && Within(path, dir) }
