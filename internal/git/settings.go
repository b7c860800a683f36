package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Setting is one value of Git's configuration.
type Setting struct {
	// Scope is system, global, local, worktree or command.
	Scope string
	// Key has its first and last parts in lower case.
	Key   string
	Value string
}

// Settings are Git's configuration, in the order Git reads it.
type Settings []Setting

// settingsCache lets everyone who needs the configuration share one process.
type settingsCache struct {
	// asked waits for a listing that is already under way. It may be nil.
	asked    func() (Settings, error)
	once     sync.Once
	settings Settings
	err      error
}

// Settings reads the whole configuration, includes and all, on the first call.
func (r *Repo) Settings(ctx context.Context) (Settings, error) {
	cache := r.settings
	cache.once.Do(func() {
		if cache.asked != nil {
			cache.settings, cache.err = cache.asked()
		} else {
			cache.settings, cache.err = r.listSettings(ctx)
		}
	})
	return cache.settings, cache.err
}

// A Submodule is an entry of .gitmodules.
type Submodule struct {
	Name, Path string
	// Optional is `update = none`: the project does not check it out by default.
	Optional bool
}

// Submodules reads the worktree's .gitmodules.
func (r *Repo) Submodules(ctx context.Context) ([]Submodule, error) {
	path := filepath.Join(r.Root, ".gitmodules")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // No file is no submodules.
	}
	settings, err := r.listSettings(ctx, "--file", path)
	var submodules []Submodule
	for _, name := range settings.Subsections("submodule", "path") {
		key := "submodule." + name
		submodules = append(submodules, Submodule{name, settings.Get(key + ".path"), settings.Get(key+".update") == "none"})
	}
	return submodules, err
}

func (r *Repo) listSettings(ctx context.Context, source ...string) (Settings, error) {
	out, err := r.read(ctx, append([]string{"config", "--list", "--show-scope", "-z"}, source...)...)
	return parseSettings(out), err
}

func parseSettings(out string) Settings {
	var settings Settings
	for pair := range slices.Chunk(splitRecords(out), 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, Setting{Scope: pair[0], Key: key, Value: value})
	}
	return settings
}

// Find returns the setting that decides key.
func (s Settings) Find(key string) (Setting, bool) {
	for _, setting := range slices.Backward(s) {
		if setting.Key == key {
			return setting, true
		}
	}
	return Setting{}, false
}

// Get returns key's value, or "".
func (s Settings) Get(key string) string {
	setting, _ := s.Find(key)
	return setting.Value
}

// IsTrue reports whether key is set to one of Git's spellings of true.
func (s Settings) IsTrue(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.Get(key)))
}

// Subsections lists each NAME for which section.NAME.variable is set.
func (s Settings) Subsections(section string, variables ...string) []string {
	var names []string
	for _, setting := range s {
		rest, inSection := strings.CutPrefix(setting.Key, section+".")
		for _, variable := range variables {
			if name, ok := strings.CutSuffix(rest, "."+variable); ok && inSection && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
