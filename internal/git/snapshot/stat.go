package snapshot

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
)

// A stamp changes whenever a file is written or replaced. No user can set a ctime.
type stamp struct {
	inode        uint64
	ctime, mtime int64
	size         int64
	// isStub marks an empty file with no write bit.
	isStub bool
	// isPartial marks a submodule whose only fault is what it leaves out.
	isPartial bool
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{
		inode: stat.Ino, ctime: stat.Ctim.Nano(), mtime: stat.Mtim.Nano(), size: stat.Size,
		isStub: stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Size == 0 && stat.Mode&0o222 == 0,
	}
}

func stampAt(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stampOf(&stat)
}

//nolint:gosec // The index keeps only the low 32 bits of each number.
func (s stamp) asCached() git.CachedStat {
	const second = int64(time.Second)
	return git.CachedStat{
		CtimeSec: uint32(s.ctime / second), CtimeNsec: uint32(s.ctime % second),
		MtimeSec: uint32(s.mtime / second), MtimeNsec: uint32(s.mtime % second),
		Inode: uint32(s.inode), Size: uint32(s.size),
	}
}

// isRacy reports whether a file could have been edited after the snapshot saw
// it, and still have this stamp.
func (t *Tree) isRacy(seen stamp) bool {
	return seen.mayFollow(t.takenAt)
}

// WrittenSince reports whether the file at path may have been written at or after t.
func WrittenSince(path string, t time.Time) bool { return stampAt(path).mayFollow(t) }

func (s stamp) mayFollow(t time.Time) bool {
	return !time.Unix(0, s.ctime).Add(clockTick(s.ctime)).Before(t)
}

// statAll fills in each file's mode and stamp. A directory gets the mode of a
// submodule; what is missing, or of a kind that Git cannot hold, keeps zero.
func statAll(root string, files []File) error {
	const batchSize = 1024
	batches := slices.Collect(slices.Chunk(files, batchSize))
	return parallel.Each(len(batches), runtime.GOMAXPROCS(0), func(i int) error {
		top, err := unix.Open(root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return &os.PathError{Op: "open", Path: root, Err: err}
		}
		dirs := dirStack{{fd: top}}
		defer dirs.closeDownTo(0)
		for j := range batches[i] {
			if err := dirs.stat(&batches[i][j]); err != nil {
				return &os.PathError{Op: "look at", Path: root + "/" + batches[i][j].Path, Err: err}
			}
		}
		return nil
	})
}

// A dirStack keeps the current file's directories open. That spares the kernel
// a walk of each whole path, and never follows a symlink that replaced one.
type dirStack []openDir

type openDir struct {
	prefix string
	fd     int
}

func (d *dirStack) closeDownTo(depth int) {
	for _, dir := range (*d)[depth:] {
		_ = unix.Close(dir.fd)
	}
	*d = (*d)[:depth]
}

func (d *dirStack) stat(file *File) error {
	for !strings.HasPrefix(file.Path, (*d)[len(*d)-1].prefix) {
		d.closeDownTo(len(*d) - 1)
	}
	var stat unix.Stat_t
	for {
		dir := (*d)[len(*d)-1]
		name, _, deeper := strings.Cut(file.Path[len(dir.prefix):], "/")
		var fd int
		var err error
		if deeper {
			fd, err = unix.Openat(dir.fd, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		} else {
			err = unix.Fstatat(dir.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		}
		switch {
		case err == nil && deeper:
			*d = append(*d, openDir{prefix: file.Path[:len(dir.prefix)+len(name)+1], fd: fd})
		case err == nil:
			file.Mode, file.stamp = modeOf(&stat), stampOf(&stat)
			return nil
		case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ELOOP):
			return nil
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
}

func modeOf(stat *unix.Stat_t) git.Mode {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		if stat.Mode&unix.S_IXUSR != 0 {
			return git.ModeExecutable
		}
		return git.ModeFile
	case unix.S_IFLNK:
		return git.ModeSymlink
	case unix.S_IFDIR:
		return git.ModeSubmodule
	default:
		return 0
	}
}
