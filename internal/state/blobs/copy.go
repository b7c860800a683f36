package blobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/reflink"
)

// ErrDamaged says that bytes are not those that their digest names.
var ErrDamaged = errors.New("the bytes do not match their digest")

const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Hash reads all of from in bounded memory, and passes it on to also.
func Hash(from io.Reader, also io.Writer) (d Digest, size int64, err error) {
	sum := sha256.New()
	size, err = copyAll(io.MultiWriter(sum, also), from)
	return Digest(hex.EncodeToString(sum.Sum(nil))), size, err
}

// Describe is Hash for a file of a new manifest.
func (f *File) Describe(from io.Reader, also io.Writer) (err error) {
	crc := crc32.NewIEEE()
	f.Digest, f.Size, err = Hash(from, io.MultiWriter(crc, also))
	f.CRC = crc.Sum32()
	return err
}

func copyAll(to io.Writer, from io.Reader) (int64, error) {
	buffer, _ := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	// Hiding a file's own way of copying keeps it from making a buffer each time.
	return io.CopyBuffer(to, struct{ io.Reader }{from}, buffer[:])
}

// OpenFile opens a file to be read, but not through a symlink, and waits for no pipe.
func OpenFile(path string) (*os.File, error) {
	file, err := openToRead(path)
	if err != nil {
		return nil, err
	}
	return os.NewFile(file.Fd(), path), nil
}

// umask is read at the start, since reading it means setting it for a moment.
var umask = func() fs.FileMode {
	mask := unix.Umask(0o077)
	unix.Umask(mask)
	return fs.FileMode(mask)
}()

// Umask returns the permissions that this process leaves out of new files.
func Umask() fs.FileMode { return umask }

// copyChecked makes name in dir from the bytes of file, or leaves nothing.
func copyChecked(dir *os.File, name string, file File, from io.Reader) (err error) {
	perm := fs.FileMode(0o666)
	if file.Executable {
		perm = 0o777
	}
	perm = cmp.Or(file.Mode.Perm(), perm)
	// A small file is copied sooner than a file system says that it cannot clone.
	if source, isFile := from.(reflink.File); isFile && file.Size > bufferSize && reflink.Clone(source, dir, name, perm) == nil {
		err = checkClone(dir, name, file)
	} else {
		var to descriptor
		if to, err = openAt(int(dir.Fd()), name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm); err != nil {
			return err
		}
		err = cmp.Or(check(file, from, to), to.Close())
	}
	if err == nil && file.Mode&Umask() != 0 {
		err = unix.Fchmodat(int(dir.Fd()), name, uint32(perm), 0)
	}
	if err != nil {
		_ = unix.Unlinkat(int(dir.Fd()), name, 0)
	}
	return err
}

func checkClone(dir *os.File, name string, file File) error {
	clone, err := openAt(int(dir.Fd()), name, unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer clone.Close()
	return check(file, clone, io.Discard)
}

// check goes by the CRC if the file has one.
func check(file File, from io.Reader, to io.Writer) (err error) {
	found, crc := file, crc32.NewIEEE()
	if from = io.LimitReader(from, file.Size+1); file.CRC == 0 {
		found.Digest, found.Size, err = Hash(from, to)
	} else {
		found.Size, err = copyAll(io.MultiWriter(crc, to), from)
		found.CRC = crc.Sum32()
	}
	if err == nil && found != file {
		return ErrDamaged
	}
	return err
}
