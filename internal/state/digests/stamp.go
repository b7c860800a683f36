package digests

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// A Stamp changes whenever a file is written or replaced. No user can set a
// ctime. The zero value is that of a file which is not there.
type Stamp struct {
	Inode              uint64
	Size, Mtime, Ctime int64
	Mode               uint32
}

// Stat follows a symlink.
func Stat(path string) Stamp { return stampBy(unix.Stat, path) }

// StampOf stands in for a stamp, for what is known without a file.
func StampOf(data []byte) Stamp {
	sum := sha256.Sum256(data)
	return Stamp{Inode: binary.BigEndian.Uint64(sum[:]), Size: int64(binary.BigEndian.Uint32(sum[8:]))}
}

// Lstat does not follow one.
func Lstat(path string) Stamp { return stampBy(unix.Lstat, path) }

// LstatAt is Lstat for a name in an open folder.
func LstatAt(dir int, name string) Stamp {
	return stampBy(func(name string, stat *unix.Stat_t) error {
		return unix.Fstatat(dir, name, stat, unix.AT_SYMLINK_NOFOLLOW)
	}, name)
}

func stampBy(look func(string, *unix.Stat_t) error, path string) Stamp {
	var stat unix.Stat_t
	if look(path, &stat) != nil {
		return Stamp{}
	}
	return Stamp{stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), uint32(stat.Mode)} //nolint:unconvert // It is narrower on macOS.
}

// Exists reports whether anything is there.
func (s Stamp) Exists() bool { return s.Mode != 0 }

// IsDir reports whether it is a folder.
func (s Stamp) IsDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsFile reports whether it is a regular file.
func (s Stamp) IsFile() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsLink reports whether it is a symlink.
func (s Stamp) IsLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

// IsExecutable reports whether its owner may run it.
func (s Stamp) IsExecutable() bool { return s.Mode&unix.S_IXUSR != 0 }

// Perm is the permission bits.
func (s Stamp) Perm() fs.FileMode { return fs.FileMode(s.Mode) & fs.ModePerm }

// IsRecent reports whether another write could still leave the same stamp.
func (s Stamp) IsRecent() bool { return s.Exists() && time.Now().Before(Settled(s.Ctime)) }

// Settled is the time from which any write gets a later ctime than this one.
// File times come from a coarse clock, so two writes within one tick look like one.
func Settled(ctime int64) time.Time {
	if ctime%int64(time.Second) == 0 {
		return time.Unix(0, ctime).Add(2 * time.Second) // This file system keeps whole seconds.
	}
	return time.Unix(0, ctime).Add(11 * time.Millisecond)
}

// Settle waits for that time, but not for a clock that is far ahead.
func Settle(ctime int64) {
	settled := Settled(ctime)
	time.Sleep(min(time.Until(settled), settled.Sub(time.Unix(0, ctime))))
}

// AppendTo adds the stamp to a digest's input.
func (s Stamp) AppendTo(input []byte) []byte {
	input = binary.AppendUvarint(input, s.Inode)
	for _, number := range [...]int64{s.Size, s.Mtime, s.Ctime, int64(s.Mode)} {
		input = binary.AppendVarint(input, number)
	}
	return input
}

func combine(stamps []Stamp) string {
	var input []byte
	for _, stamp := range stamps {
		input = stamp.AppendTo(input)
	}
	return Of(input)
}
