package suite

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
)

// version is set by the linker in builds made through the Makefile.
var version string

// Version is the release, or else the module version that Go recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}

// Dir is the directory of the running executable, with symlinks resolved.
func Dir() (string, error) {
	path, err := os.Executable()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return filepath.Dir(path), err
}

// SearchDirs are where tools are looked for: beside this one, then on PATH.
func SearchDirs() []string {
	var dirs []string
	if dir, err := Dir(); err == nil {
		dirs = append(dirs, dir)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		// A relative entry would run whatever a checkout happens to hold.
		if filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Locate finds another executable of the suite, or says how to get it.
func Locate(executable string) (string, error) {
	if path, ok := FindExecutable(executable, SearchDirs()); ok {
		return path, nil
	}
	return "", result.Fail(result.ToolMissing, "%s is not installed", executable).
		Next("Install the package %s, or run `make install` in a checkout of git discern.", executable)
}

// FindExecutable returns the first executable file called name in dirs.
func FindExecutable(name string, dirs []string) (string, bool) {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}
