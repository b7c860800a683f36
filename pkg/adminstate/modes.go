package adminstate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Whatever is made in a state folder takes the permissions of the folder that
// it is in. So once Share has set the top, all that follows is shared too.

// MakeFolder makes dir and its missing parents. Outside a state folder it is
// os.MkdirAll.
func MakeFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	model := parent
	switch top := stateFolderOf(dir); top {
	case "":
		return os.MkdirAll(dir, 0o777)
	case dir:
		// A linked worktree's state is like the repository's.
		model = filepath.Join(parent, "..", "..", folderName)
	default:
		if err := MakeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if like, err := os.Stat(model); err == nil && stateFolderOf(model) != "" {
		setMode(dir, like.Mode()&(fs.ModePerm|fs.ModeSetgid))
	}
	return nil
}

// FileMode returns the permissions for a file at path, in a folder that exists.
// Outside a state folder they are 0o644.
func FileMode(path string) fs.FileMode {
	if folder, err := os.Stat(filepath.Dir(path)); err == nil && stateFolderOf(path) != "" {
		return folder.Mode().Perm() &^ 0o111
	}
	return 0o644
}

// SetFileMode gives a file of a state folder its FileMode, where the caller may.
func SetFileMode(path string) {
	if stateFolderOf(path) != "" {
		setMode(path, FileMode(path))
	}
}

// Share gives the repository's state the permissions that adjust makes of its
// present ones, as core.sharedRepository asks. It does nothing if the top has them.
func (d Dirs) Share(adjust func(fs.FileMode) fs.FileMode) error {
	var errs error
	for _, admin := range []string{d.Common, d.Worktree} {
		top := filepath.Join(admin, folderName)
		errs = errors.Join(errs, MakeFolder(top))
		info, err := os.Stat(top)
		if err != nil || adjust(info.Mode()) == info.Mode() {
			continue
		}
		// The top comes last, so that the next run finishes after a kill.
		errs = errors.Join(errs, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && path != top && entry.Type()&fs.ModeSymlink == 0 {
				if each, err := entry.Info(); err == nil {
					setMode(path, adjust(each.Mode()))
				}
			}
			return nil
		}), os.Chmod(top, adjust(info.Mode())))
	}
	return errs
}

// setMode leaves alone what is another user's, and a disk that has no modes.
func setMode(path string, mode fs.FileMode) {
	if info, err := os.Stat(path); err == nil && info.Mode()&^fs.ModeType != mode&^fs.ModeType {
		_ = os.Chmod(path, mode)
	}
}

// stateFolderOf returns the state folder that path is or lies in, or "".
func stateFolderOf(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if filepath.Base(path) == folderName && !isAbsent(filepath.Join(filepath.Dir(path), "HEAD")) {
			return path
		}
	}
	return ""
}
