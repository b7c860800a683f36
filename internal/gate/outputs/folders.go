package outputs

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/paths"
)

// folders opens those of a worktree one name at a time, so that no symlink is
// ever followed. os.Root would follow one that stays inside.
type folders struct {
	root string
	// trail has the open folders, from the root down to the latest.
	trail []*os.File
}

// open takes a path from the root. The folder stays open until the next call.
func (f *folders) open(dir string, create bool) (*os.File, error) {
	for len(f.trail) > 1 && !paths.Within(dir, f.last().Name()) {
		f.pop()
	}
	if len(f.trail) > 0 && f.last().Name() == dir {
		return f.last(), nil
	}
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
	var fd int
	var err error
	if dir == "." {
		fd, err = unix.Open(f.root, flags, 0)
	} else {
		var parent *os.File
		if parent, err = f.open(path.Dir(dir), create); err != nil {
			return nil, err
		}
		if create {
			if err := unix.Mkdirat(descriptor(parent), path.Base(dir), 0o777); err != nil && !errors.Is(err, unix.EEXIST) {
				return nil, &fs.PathError{Op: "make the folder", Path: dir, Err: err}
			}
		}
		fd, err = unix.Openat(descriptor(parent), path.Base(dir), flags|unix.O_NOFOLLOW, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open the folder", Path: dir, Err: err}
	}
	f.trail = append(f.trail, os.NewFile(uintptr(fd), dir))
	return f.last(), nil
}

func (f *folders) unlink(name string, flags int) error {
	parent, err := f.open(path.Dir(name), false)
	if err != nil {
		return err
	}
	if err := unix.Unlinkat(descriptor(parent), path.Base(name), flags); err != nil && !errors.Is(err, unix.ENOENT) {
		return &fs.PathError{Op: "remove", Path: name, Err: err}
	}
	return nil
}

func (f *folders) last() *os.File { return f.trail[len(f.trail)-1] }

func (f *folders) pop() {
	_ = f.last().Close()
	f.trail = f.trail[:len(f.trail)-1]
}

func (f *folders) close() {
	for len(f.trail) > 0 {
		f.pop()
	}
}

func descriptor(file *os.File) int { return int(file.Fd()) }
