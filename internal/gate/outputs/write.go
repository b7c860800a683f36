package outputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A writer makes files where there are none. Nothing gets its name before it is
// whole. A folder that is missing is filled under another name, which saves
// renaming each file in it.
type writer struct {
	view
	dirs *folders
	// dir is the folder of the latest file. filling is the one at or above it that still has the name aside.
	dir, filling, aside string

	// isBound says that the files may hold the worktree's path, which their states leave out.
	isBound bool
	done    Restored
}

// makePrivateFolders comes first, so that nothing in one is ever open to others.
func (w *writer) makePrivateFolders(modes map[blobs.Name]fs.FileMode, files []blobs.File) error {
	for _, dir := range slices.Sorted(maps.Keys(modes)) {
		holds := func(file blobs.File) bool { return paths.Within(string(file.Path), string(dir)) }
		if dir == "" || !slices.ContainsFunc(files, holds) {
			continue
		}
		parent, err := w.dirs.open(path.Dir(string(dir)), true)
		if err == nil {
			err = unix.Mkdirat(descriptor(parent), path.Base(string(dir)), uint32(modes[dir].Perm()|0o700))
		}
		if err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	return nil
}

// writeAll takes sorted files, so that those of one folder come together.
func (w *writer) writeAll(ctx context.Context, files []blobs.File) error {
	for i, file := range files {
		err := errors.Join(ctx.Err(), w.write(file))
		if err == nil && w.filling != "" && (i+1 == len(files) || !paths.Within(string(files[i+1].Path), w.filling)) {
			err = w.nameFolder()
		}
		if err != nil {
			if errors.Is(err, blobs.ErrMissing) {
				return ErrNotStored
			}
			return fmt.Errorf("%s could not be restored: %w", file.Path, err)
		}
	}
	return nil
}

func (w *writer) write(file blobs.File) error {
	dir, name := path.Dir(string(file.Path)), path.Base(string(file.Path))
	if w.filling == "" && dir != w.dir {
		w.filling = w.outermostMissing(dir)
		w.aside = path.Join(path.Dir(w.filling), w.asideName)
	}
	if w.dir = dir; w.filling != "" {
		dir = w.aside + dir[len(w.filling):]
	}
	parent, err := w.dirs.open(dir, true)
	if err != nil {
		return err
	}
	if err := w.create(parent, name, file); err != nil {
		return err
	}
	stamp := digests.LstatAt(descriptor(parent), name)
	w.done.Newest = max(w.done.Newest, stamp.Ctime)
	if file.Digest != "" && !w.isBound {
		w.files.Remember(string(file.Path), stamp, sumOf(file))
	}
	if !file.IsFolder() {
		w.done.Files++
	}
	return nil
}

// outermostMissing looks only inside folders of outputs, where Git ignores the other name too.
func (w *writer) outermostMissing(dir string) (missing string) {
	for ; dir != "." && w.isDeclared(path.Dir(dir), true) && !digests.Lstat(w.absolute(dir)).Exists(); dir = path.Dir(dir) {
		missing = dir
	}
	return missing
}

func (w *writer) create(parent *os.File, name string, file blobs.File) error {
	switch {
	case file.IsFolder():
		return unix.Mkdirat(descriptor(parent), name, 0o777)
	case file.Link != "":
		return unix.Symlinkat(string(file.Link), descriptor(parent), name)
	case w.filling != "":
		return w.store.CopyTo(parent, name, file)
	}
	if err := w.store.CopyTo(parent, w.asideName, file); err != nil {
		return err
	}
	return nameFile(descriptor(parent), w.asideName, name)
}

// nameFolder needs no flag: a folder replaces only one that is empty.
func (w *writer) nameFolder() error {
	parent, err := w.dirs.open(path.Dir(w.filling), false)
	if err != nil {
		return err
	}
	name := path.Base(w.filling)
	w.filling = ""
	return unix.Renameat(descriptor(parent), w.asideName, descriptor(parent), name)
}

// nameFile fails if the name is taken, however lately.
func nameFile(dir int, aside, name string) error {
	err := renameExclusive(dir, aside, name)
	// NFS has no such rename, but a link is as exclusive.
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		if err = unix.Linkat(dir, aside, dir, name, 0); err == nil {
			err = unix.Unlinkat(dir, aside, 0)
		}
	}
	return err
}
