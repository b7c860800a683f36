package detect

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/state/digests"
)

var wellKnown = sync.OnceValue(func() pattern.List {
	const (
		installs = `node_modules .venv .pnp.* .yarn/ .pnpm-store/ .tox/ .nox/ *.egg-info/ .eggs/ **/vendor/bundle/ .terraform/ **/.husky/_/`
		caches   = `__pycache__/ *.py[co] .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .eslintcache .stylelintcache *.tsbuildinfo
			.turbo/ .nx/ .parcel-cache/ .vite/ .nyc_output/ .gradle/ .direnv/ .ccache/ /bazel-*`
		editors = `.idea/ .vscode/ .zed/ .DS_Store Thumbs.db *.sw[op] *~ .\#* \#*# **/.claude/settings.local.json`
	)
	return pattern.Compile(strings.Fields(installs + " " + caches + " " + editors))
})

// IsWellKnown reports whether a file or folder below root is itself an install,
// a tool's cache or an editor's own. It does not ask that of the folders above it.
func IsWellKnown(root, path string, isDir bool) bool {
	if known, _ := wellKnown().Decide(path, isDir); known || !isDir {
		return known
	}
	// Caches and Python environments mark themselves, whatever they are called.
	for _, mark := range []string{"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"} {
		if digests.Lstat(filepath.Join(root, path, mark)).Exists() {
			return true
		}
	}
	return false
}

// PythonSourceOf returns the source of a file in __pycache__, and "" for any other.
// Python opens only the compiled form of a source that it has seen before.
func PythonSourceOf(compiled string) string {
	dir, name := filepath.Split(compiled)
	if filepath.Base(dir) != "__pycache__" {
		return ""
	}
	module, _, _ := strings.Cut(name, ".")
	return filepath.Join(dir, "..", module+".py")
}
