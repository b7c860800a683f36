// Package wellknown is the one list of special names: installs, caches, editors' files and the
// variables of a session. They save time. No file is deleted, and no read of one is overlooked,
// because of its name, but for the caches of tools that check their own contents.
package wellknown

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Class is what an ignored path is known to be.
type Class int

// The classes.
const (
	// Ordinary is everything that has no special name.
	Ordinary Class = iota
	// Install is a package manager's folder.
	Install
	// Cache belongs to a tool that checks its contents before it uses them.
	Cache
	// BuildCache is a folder with a CACHEDIR.TAG, such as Cargo's. It is a cache to the job that
	// writes in it, and any other job reads its products.
	BuildCache
	// Litter is what editors and shells leave about.
	Litter
)

var classes = sync.OnceValue(func() map[string]Class {
	byName := map[string]Class{}
	for class, names := range map[Class]string{
		Install: `node_modules .venv .pnp.cjs .pnp.loader.mjs .pnp.data.json .yarn .eggs .terraform vendor/bundle .husky/_`,
		Cache: `__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .eslintcache .stylelintcache .turbo .nx
			.parcel-cache .gradle .ccache .pnpm-store .next/cache
			node_modules/.cache node_modules/.vite node_modules/.vite-temp
			node_modules/.pnpm-workspace-state.json node_modules/.pnpm-workspace-state-v1.json
			.phpunit.cache .phpunit.result.cache .php-cs-fixer.cache`,
		Litter: `.git .idea .vscode .zed .DS_Store Thumbs.db .direnv .tox .nox .claude/settings.local.json`,
	} {
		for _, name := range strings.Fields(names) {
			byName[name] = class
		}
	}
	return byName
})

// IsNote reports whether a file is one in which a compiler notes what it has built.
// Such a file is right only together with that build's outputs.
func IsNote(name string) bool { return strings.HasSuffix(name, ".tsbuildinfo") }

// NotesIn returns patterns for where such files usually lie, given one for a package's folder.
func NotesIn(dir string) []string {
	return []string{dir + "/*.tsbuildinfo", dir + "/node_modules/.{tmp,cache}/**/*.tsbuildinfo"}
}

// IsEditors reports whether a file comes and goes beside one that is being edited.
func IsEditors(name string) bool {
	base := path.Base(name)
	switch {
	case base == ".DS_Store", strings.HasSuffix(base, "~"), strings.HasPrefix(base, ".#"):
		return true
	case strings.HasSuffix(base, "___jb_tmp___"), strings.HasSuffix(base, "___jb_old___"):
		return true
	case strings.HasPrefix(base, "#"):
		return strings.HasSuffix(base[1:], "#")
	case strings.HasPrefix(base, "."):
		isSwap, _ := path.Match(".*.sw[a-p]", base)
		return isSwap
	}
	return false
}

// IsSettings reports whether a file is one that programs load unasked, and that people write.
func IsSettings(name string) bool {
	base := path.Base(name)
	return strings.HasSuffix(base, ".env") || strings.HasPrefix(base, ".env.")
}

// IsInstallRecord reports whether a file of an install differs from one install of the same packages to the next.
func IsInstallRecord(name string) bool {
	dir, base := path.Split(name)
	if strings.HasSuffix(dir, ".dist-info/") {
		return base != "METADATA"
	}
	return slices.Contains([]string{
		".package-lock.json", ".modules.yaml", ".yarn-state.yml", "install-state.gz", "pyvenv.cfg", ".lock",
	}, base) || path.Base(dir) == "bin" && strings.HasPrefix(base, "activate")
}

// IsForgeConfig reports whether a tracked file is for a forge's CI, and so is run by no job.
func IsForgeConfig(name string) bool {
	return strings.HasPrefix(name, ".github/workflows/") || name == ".gitlab-ci.yml"
}

// ConfigsAbove are what bundlers take from a listing of each folder above a project.
var ConfigsAbove = []string{"package.json", "tsconfig.json", "jsconfig.json", "node_modules"}

// A Classifier classes the ignored paths of one worktree. It may be used from any goroutine.
type Classifier struct {
	root    string
	folders sync.Map
}

// In reads nothing yet.
func In(root string) *Classifier { return &Classifier{root: root} }

// Of classes a path from the root.
func (c *Classifier) Of(name string, isDir bool) Class {
	switch {
	case IsNote(name):
		return Ordinary
	case isDir:
		return c.ofFolder(name)
	}
	class := within(c.ofFolder(path.Dir(name)), name)
	if class == Ordinary && IsEditors(name) {
		return Litter
	}
	return class
}

// within classes a path by its last names, in a folder of some class.
func within(outer Class, name string) Class {
	if outer != Ordinary && outer != Install {
		return outer
	}
	dir, base := path.Split(name)
	own := cmp.Or(classes()[base], classes()[path.Base(dir)+"/"+base])
	switch {
	case own == Cache:
		return Cache
	case outer == Install, strings.HasSuffix(base, ".egg-info"):
		return Install
	case strings.HasPrefix(base, adminstate.ProbePrefix), strings.HasPrefix(name, "bazel-"):
		return Litter
	}
	return own
}

func (c *Classifier) ofFolder(dir string) Class {
	if dir == "." || dir == "/" {
		return Ordinary
	}
	if known, isKnown := c.folders.Load(dir); isKnown {
		class, _ := known.(Class)
		return class
	}
	class := within(c.ofFolder(path.Dir(dir)), dir)
	if class == Ordinary {
		class = markOf(filepath.Join(c.root, dir))
	}
	c.folders.Store(dir, class)
	return class
}

// Forget has folders looked at again, since a job may have marked one.
func (c *Classifier) Forget() { c.folders.Clear() }

// markOf knows the folders that say what they are, whatever they are called.
func markOf(dir string) Class {
	switch {
	case paths.Exists(dir + "/pyvenv.cfg"), paths.Exists(dir + "/conda-meta"):
		return Install
	case paths.Exists(dir + "/CACHEDIR.TAG"):
		return BuildCache
	}
	return Ordinary
}

// IsBuildCache reports whether a folder is marked as a cache, and is no install.
func IsBuildCache(dir string) bool {
	return paths.Exists(dir+"/CACHEDIR.TAG") && markOf(dir) == BuildCache
}

// IsHollow reports whether a folder is a node_modules that tools have made only for their caches.
// No package is found in it, so it counts as absent.
func IsHollow(dir string) bool {
	if filepath.Base(dir) != "node_modules" {
		return false
	}
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	const moreThanCaches = 8
	names, _ := folder.Readdirnames(moreThanCaches)
	return !slices.ContainsFunc(names, func(name string) bool { return within(Install, "node_modules/"+name) != Cache })
}
