package toolchain

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// personalGoSettings only say where modules come from, and where Go keeps its
// files. A module is the same from any source, since go.sum has its hash.
var personalGoSettings = []string{
	"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "GOAUTH", "GOVCS",
	"GOCACHE", "GOCACHEPROG", "GOMODCACHE", "GOTMPDIR", "GOBIN",
}

// GoSettings reads what `go env -w` has set, from the file that Go would read in env.
func GoSettings(env proc.Env) map[string]string {
	dir := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Get("HOME"), ".config"))
	if runtime.GOOS == "darwin" {
		dir = filepath.Join(env.Get("HOME"), "Library/Application Support")
	}
	path := cmp.Or(env.Get("GOENV"), filepath.Join(dir, "go/env"))
	if path == "off" {
		return nil
	}
	// Go too takes a file that it cannot read for an empty one.
	content, _ := smallfile.Read(path, smallfile.MaxBytes)
	settings := map[string]string{}
	for line := range strings.SplitSeq(string(content), "\n") {
		if name, value, isSetting := strings.Cut(line, "="); isSetting && line[0] >= 'A' && line[0] <= 'Z' {
			settings[name] = value
		}
	}
	return settings
}

// goBuildSettings digests those that can change a build, so that people with different proxies share passes.
func goBuildSettings(env proc.Env) (all install) {
	settings := GoSettings(env)
	if cmp.Or(env.Get("GO111MODULE"), settings["GO111MODULE"], "on") == "on" {
		delete(settings, "GOPATH") // Only without modules does code come from there.
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(personalGoSettings, name) {
			all.Digests = append(all.Digests, digests.Of([]byte(name+"="+settings[name])))
		}
	}
	return all
}
