package git

import (
	"context"
	"path/filepath"
)

// HooksDir is where Git looks for this worktree's hooks.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	dir, err := r.readLine(ctx, "rev-parse", "--git-path", "hooks")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir(), dir)
	}
	return filepath.Clean(dir), err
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
