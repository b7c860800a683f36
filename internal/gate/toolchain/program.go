package toolchain

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

const (
	longestFirstLine = 256
	// longestLauncher bounds the scripts that installers write, with their own paths in them.
	longestLauncher = 32 << 10
)

// program digests a program, given as a command.Program's Path. It is "" for one
// that is not there, and for one that was built in the worktree, which counts
// as any ignored file does.
func (t *Toolchain) program(path string, from place) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) && !t.isInstalled(path) {
		return ""
	}
	path = t.absolute(path)
	if sum, known := t.programs[path]; known {
		return sum
	}
	if shim := t.shimAt(path, from); shim != nil {
		return t.behind(shim)
	}
	t.programs[path] = t.content(path) + t.behindAppleStub(path, from.env)
	return t.programs[path]
}

// isInstalled reports whether a program of the worktree lies in an install, such
// as node_modules. A cache of build output, such as Cargo's, is none.
func (t *Toolchain) isInstalled(path string) bool {
	return wellknown.In(t.Root).Of(path, false) == wellknown.Install
}

// prefixOf is the folder above a program's bin.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

// content digests a program's bytes. A launcher only starts the real thing, so
// the manifest of its npm package counts too, and where it lies does not.
func (t *Toolchain) content(path string) string {
	stamp := digests.Stat(path)
	if !stamp.IsFile() {
		return ""
	}
	sum, isScript := "", false
	if stamp.Size <= longestLauncher {
		script, _ := os.ReadFile(path)
		if isScript = command.Interpreter(script) != nil; isScript {
			sum = digests.Of(t.withoutPlaces(script, path))
		}
	}
	if !isScript {
		sum = t.Memo.File(path)
	}
	resolved, _ := filepath.EvalSymlinks(path)
	if home := npmPackageOf(resolved); home != "" {
		sum = digests.Of(fmt.Append(nil, sum, t.Memo.File(filepath.Join(home, "package.json"))))
	}
	return sum
}

func (t *Toolchain) withoutPlaces(script []byte, path string) []byte {
	places := []string{t.Root}
	if prefix := prefixOf(path); strings.Count(prefix, "/") > 1 {
		places = []string{prefix, t.Root}
	}
	for _, place := range places {
		if place != "" {
			script = bytes.ReplaceAll(script, []byte(place), []byte("\x00"))
		}
	}
	return script
}

// npmPackageOf returns the folder of the installed package that holds a file, or "".
func npmPackageOf(file string) string {
	const modules = "/node_modules/"
	at := strings.LastIndex(file, modules)
	if at < 0 {
		return ""
	}
	names := strings.Split(file[at+len(modules):], "/")
	if strings.HasPrefix(names[0], "@") && len(names) > 1 {
		return file[:at] + modules + names[0] + "/" + names[1]
	}
	return file[:at] + modules + names[0]
}
