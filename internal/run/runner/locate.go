package runner

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// places match the ways tools name a spot: path, line, and perhaps column.
var places = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^\s*([^:]+):(\d+)(?::(\d+))?`),             // a b.go:3:1
		regexp.MustCompile(`([^\s:()'"]+):(\d+)(?::(\d+))?`),           // at f (a.js:3:1), --> a.rs:3:1
		regexp.MustCompile(`^([^()]+)\((\d+),(\d+)\)`),                 // a.ts(3,1)
		regexp.MustCompile(`File "([^"]+)", line (\d+)()`),             // Python
		regexp.MustCompile(`^(\S.*)\n\s+(\d+):(\d+)\s+(?:error|warn)`), // ESLint
	}
})

// locate finds the first file of the worktree that the output points into.
func locate(output, root, dir string) (path string, line, column int) {
	return Locate(output, root, append([]string{dir}, failedGoPackages(strings.Split(output, "\n"))...))
}

// Locate is locate for names that may be from any of dirs, as InWorktree takes them.
func Locate(output, root string, dirs []string) (path string, line, column int) {
	lines := strings.Split(output, "\n")
	for i := range lines {
		window := strings.Join(lines[i:min(i+2, len(lines))], "\n")
		for _, place := range places() {
			// A time of day may come first, and looks like a place.
			for _, match := range place.FindAllStringSubmatch(window, 3) {
				if !strings.Contains(lines[i], match[1]) {
					continue
				}
				if path, ok := InWorktree(match[1], root, dirs); ok {
					line, _ = strconv.Atoi(match[2])
					column, _ = strconv.Atoi(match[3])
					return path, line, column
				}
			}
		}
	}
	return "", 0, 0
}

// failedGoPackages guesses folders from "FAIL import/path", since go test
// names files without theirs.
func failedGoPackages(lines []string) (dirs []string) {
	for _, line := range lines {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "FAIL" && len(dirs) < 32 {
			dirs = append(dirs, FoldersOfPackage(fields[1])...)
		}
	}
	return dirs
}

// FoldersOfPackage lists the folders that an import path may stand for.
func FoldersOfPackage(importPath string) (dirs []string) {
	for rest, more := importPath, true; more; _, rest, more = strings.Cut(rest, "/") {
		dirs = append(dirs, rest)
	}
	return dirs
}

// InWorktree gives the path from root of a file that a job named. The first of
// dirs is the job's own, and the others lie in that.
func InWorktree(named, root string, dirs []string) (string, bool) {
	for i, dir := range dirs {
		if i > 0 {
			dir = filepath.Join(dirs[0], dir)
		}
		path := named
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, dir, named)
		}
		relative, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(relative) || strings.Contains(relative, "node_modules/") {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return relative, true
		}
	}
	return "", false
}
