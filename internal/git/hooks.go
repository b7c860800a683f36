package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// HooksDir is where Git looks for this worktree's hooks. An empty core.hooksPath
// gives "": Git then runs none, though rev-parse names the current folder.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	settings, err := r.Settings(ctx)
	setting, isSet := settings.Find("core.hookspath")
	if err != nil || isSet && setting.Value == "" {
		return "", err
	}
	args := []string{"rev-parse", "--git-path", "hooks"}
	if strings.Contains(setting.Value, "..") {
		// After a symlink, ".." leads elsewhere than it seems to.
		args = slices.Insert(args, 1, "--path-format=absolute")
	}
	dir, err := r.readLine(ctx, args...)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir(), dir)
	}
	return filepath.Clean(dir), err
}

// A ConfigHook is a hook that Git's configuration defines, as it can since 2.54.
type ConfigHook struct {
	Name, Command string
	// WhyOff completes "it never runs, since …". It is "" for a hook that runs.
	WhyOff string
}

// ConfigHooks lists those that are defined for an event.
func (r *Repo) ConfigHooks(ctx context.Context, event string) (hooks []ConfigHook, err error) {
	settings, err := r.Settings(ctx)
	for _, name := range settings.Subsections("hook", "event") {
		listens := false
		for _, setting := range settings {
			if setting.Key == "hook."+name+".event" {
				// An empty value clears the events so far.
				listens = setting.Value == event || listens && setting.Value != ""
			}
		}
		if listens {
			hooks = append(hooks, ConfigHook{Name: name, Command: settings.Get("hook." + name + ".command")})
		}
	}
	if len(hooks) == 0 {
		return nil, err
	}
	// A Git that has no config hooks does not know this subcommand either.
	const usageStatus = 129
	_, listErr := r.read(ctx, "hook", "list", event)
	for i, hook := range hooks {
		if proc.ExitStatus(listErr) == usageStatus {
			hooks[i].WhyOff = "this Git is older than 2.54"
		}
		for _, key := range []string{"hook." + event + ".enabled", "hook." + hook.Name + ".enabled"} {
			if _, isSet := settings.Find(key); isSet && !settings.IsTrue(key) {
				hooks[i].WhyOff = key + " is false"
			}
		}
	}
	return hooks, err
}

// SettingsFile is the repository's own configuration, which all worktrees share.
func (r *Repo) SettingsFile() string { return filepath.Join(r.Admin.Common, "config") }

// Set writes a value to SettingsFile. Settings goes on giving what it first read.
func (r *Repo) Set(ctx context.Context, key, value string) error {
	return r.change(ctx, "config", "--local", "--replace-all", "--", key, value)
}

// Unset removes a key that SettingsFile holds.
func (r *Repo) Unset(ctx context.Context, key string) error {
	return r.change(ctx, "config", "--local", "--unset-all", "--", key)
}
