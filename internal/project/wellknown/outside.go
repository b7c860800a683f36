package wellknown

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// Caches lists the files and folders outside a worktree in which tools keep what they check
// before they use it, and what they never read for a verdict, such as their logs.
func Caches(env proc.Env) (folders []string) {
	home := env.Get("HOME")
	in := func(variable, usual string) string { return cmp.Or(env.Get(variable), filepath.Join(home, usual)) }
	add := func(dir, names string) {
		for _, name := range strings.Fields(names) {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	add(in("XDG_CACHE_HOME", ".cache"), `go-build golangci-lint staticcheck goimports gopls pip uv pnpm yarn node-gyp
		typescript sccache ccache black fontconfig rubocop_cache composer deno zig turbo`)
	add(in("XDG_CONFIG_HOME", ".config"), "go/telemetry configstore turborepo")
	add(in("XDG_DATA_HOME", ".local/share"), "pnpm/store")
	add(in("XDG_STATE_HOME", ".local/state"), "pnpm")
	add(in("npm_config_cache", ".npm"), "_cacache _logs _update-notifier-last-checked")
	add(in("CARGO_HOME", ".cargo"), ".package-cache .package-cache-mutate .global-cache registry/index registry/cache")
	add(cmp.Or(env.Get("GOMODCACHE"), filepath.Join(in("GOPATH", "go"), "pkg/mod")), "cache")
	add(home, ".ccache .yarn/berry/cache .bun/install/cache .gradle/caches .gradle/daemon")
	add("/etc", "resolv.conf")
	add("/run", "systemd/resolve systemd/userdb")
	for _, variable := range strings.Fields(`GOCACHE GOLANGCI_LINT_CACHE CCACHE_DIR SCCACHE_DIR PIP_CACHE_DIR UV_CACHE_DIR
		NODE_COMPILE_CACHE PYTHONPYCACHEPREFIX`) {
		add(env.Get(variable), ".")
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}

// Disposable lists the user's folders for caches and logs, by the XDG Base Directory Specification.
func Disposable(env proc.Env) []string {
	home := cmp.Or(env.Get("HOME"), "/root")
	return []string{
		cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(home, ".cache")),
		cmp.Or(env.Get("XDG_STATE_HOME"), filepath.Join(home, ".local/state")),
	}
}

// IsTempCache reports whether a name in the temp directory is that of such a cache.
func IsTempCache(name string) bool {
	prefixes := []string{"node-compile-cache", "v8-compile-cache", "jest_", "pytest-of-", "hsperfdata_", "tsx-"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

var systemTops = strings.Fields("bin sbin lib lib32 lib64 usr etc opt nix snap run System Library")

// IsSystem reports whether an absolute path lies among the operating system's own files.
func IsSystem(name string) bool {
	if top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/"); slices.Contains(systemTops, top) {
		return true
	}
	return strings.HasPrefix(name, "/var/lib/") || strings.HasPrefix(name, "/var/cache/")
}

// IsToolsOwn reports whether a name in the home folder is one under which tools keep their files.
func IsToolsOwn(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"go", "sdk", "Library"}, name)
}

// SystemPrograms are the folders that only the system's package manager changes, and by renaming.
var SystemPrograms = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}
