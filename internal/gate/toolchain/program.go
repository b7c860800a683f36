package toolchain

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/gate/command"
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
func (t *Toolchain) program(path string, env proc.Env) string {
	if path != "" && !filepath.IsAbs(path) {
		if path = filepath.Join(t.Root, path); !isInstalled(path) {
			return ""
		}
	}
	sum, known := t.programs[path]
	if known || path == "" {
		return sum
	}
	if shim := t.shimAt(path, env); shim == nil {
		sum = t.content(path)
	} else {
		sum = t.behind(shim)
	}
	t.programs[path] = sum
	return sum
}

// isInstalled reports whether a program is one of node_modules or of a Python environment.
func isInstalled(path string) bool {
	return strings.Contains(path, "/node_modules/") || digests.Stat(filepath.Join(prefixOf(path), venvConfig)).IsFile()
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
