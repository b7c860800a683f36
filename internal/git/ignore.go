package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// ExcludeFile is the repository's own list of ignored files, which outweighs the personal one.
func (r *Repo) ExcludeFile() string { return filepath.Join(r.Admin.Common, "info", "exclude") }

// PersonalIgnoreFile is the user's list of ignored files.
func (r *Repo) PersonalIgnoreFile(settings Settings) string {
	return r.personalFile(settings, "core.excludesfile", "ignore")
}

// personalFile is the path that a setting names, or else Git's default for it.
func (r *Repo) personalFile(settings Settings, key, name string) string {
	path := cmp.Or(r.env.Get("XDG_CONFIG_HOME"), "~/.config") + "/git/" + name
	if setting, isSet := settings.Find(key); isSet {
		path = setting.Value
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(r.env.Get("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Root, path)
}

// AdminDirAt returns the admin directory of the repository or worktree whose top
// is dir, or "" if it is the top of none.
func AdminDirAt(dir string) string {
	gitDir := cmp.Or(AdminOf(dir), filepath.Join(dir, ".git"))
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return ""
	}
	return gitDir
}

// IsOwnCheckout reports whether dir is the top of one of this repository's worktrees.
func (r *Repo) IsOwnCheckout(dir string) bool {
	gitDir, err := filepath.EvalSymlinks(AdminDirAt(dir))
	return err == nil && (gitDir == r.Admin.Common || filepath.Dir(gitDir) == r.LinkedAdminParent())
}

// ReadBlobs returns the contents of small blobs, such as symlinks.
func (r *Repo) ReadBlobs(ctx context.Context, ids []ID) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	out, err := r.run(ctx, call{args: []string{"cat-file", "--batch=%(objectsize)"}, stdin: lineEach(ids)})
	contents := make([]string, len(ids))
	for i := 0; err == nil && i < len(ids); i++ {
		header, rest, _ := strings.Cut(out, "\n")
		size, convErr := strconv.Atoi(header)
		if convErr != nil || size >= len(rest) {
			return nil, &Error{Args: []string{"cat-file"}, Stderr: header, Err: convErr}
		}
		contents[i], out = rest[:size], rest[size+1:]
	}
	return contents, err
}
