package snapshot

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A stamp changes whenever a file is written or replaced. No user can set a ctime.
type stamp struct {
	inode        uint64
	ctime, mtime int64
	size         int64
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{inode: stat.Ino, ctime: stat.Ctim.Nano(), mtime: stat.Mtim.Nano(), size: stat.Size}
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
	return !digests.Settled(s.ctime).Before(t)
}

// modeOf gives a folder the mode of a submodule, and zero to what Git cannot hold.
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
