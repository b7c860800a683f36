package hosts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/smallfile"
)

// A File is a path of the worktree as it stands.
type File struct {
	// Name is from the worktree's root. Path is absolute, with symlinks
	// followed, so that writing it keeps a link a link.
	Name, Path string
	Exists     bool
	Content    string
	Mode       fs.FileMode
}

// Open reads a file that may be absent. It refuses one that lies outside the
// worktree, where nothing may be written.
func Open(root, name string) (File, error) {
	file := File{Name: name, Path: follow(filepath.Join(root, name), 0), Mode: 0o644}
	if inner, err := filepath.Rel(follow(root, 0), file.Path); err != nil || !filepath.IsLocal(inner) {
		return file, result.Fail(result.InvalidHostFile, "%s leads out of the worktree, to %s", name, file.Path).
			Next("Replace the symlink with what it points to, then run the command again.")
	}
	info, err := os.Stat(file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, nil
	case errors.Is(err, syscall.ENOTDIR):
		return file, result.Fail(result.InvalidHostFile, "%s cannot be made, since a file stands where its folder should be", name).
			Next("Move that file away, then run the command again.")
	case err != nil:
		return file, err
	case !info.Mode().IsRegular():
		return file, result.Fail(result.InvalidHostFile, "%s is not a regular file", name).Next("Move it away, then run the command again.")
	}
	content, err := smallfile.Read(file.Path, smallfile.MaxBytes)
	if len(content) > smallfile.MaxBytes {
		return file, result.Fail(result.InvalidHostFile, "%s is larger than the limit of 8 MiB", name).
			Next("Shorten it or move it away, then run the command again.")
	}
	file.Exists, file.Content, file.Mode = true, string(content), info.Mode().Perm()
	return file, err
}

// follow resolves symlinks, also those to something that is not there yet.
func follow(path string, links int) string {
	const mostLinks = 40
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		path = filepath.Join(follow(dir, links), filepath.Base(path))
	}
	target, err := os.Readlink(path)
	if err != nil || links == mostLinks {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return follow(target, links+1)
}

// onDisk lists a host's profiles, ignored ones too.
func (p *profileFormat) onDisk(root string) []string {
	entries, _ := os.ReadDir(filepath.Join(root, p.dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = p.dir + entry.Name()
	}
	return p.among(names)
}

// Folders lists those that are made for host files, the innermost first.
func Folders() (folders []string) {
	for _, h := range allHosts {
		if h.profiles != nil {
			dir := filepath.Clean(h.profiles.dir)
			folders = append(folders, dir, filepath.Dir(dir))
		}
	}
	return folders
}
