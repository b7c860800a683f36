package blobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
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
	buffer, _ := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	sum := sha256.New()
	// Hiding a file's own way of copying keeps it from making a buffer each time.
	size, err = io.CopyBuffer(io.MultiWriter(sum, also), struct{ io.Reader }{from}, buffer[:])
	return Digest(hex.EncodeToString(sum.Sum(nil))), size, err
}

// OpenFile opens a file to be read, but not through a symlink, and waits for no pipe.
func OpenFile(path string) (*os.File, error) {
	file, err := openToRead(path)
	if err != nil {
		return nil, err
	}
	return os.NewFile(file.Fd(), path), nil
}

// copyChecked makes name in dir from the bytes of file, or leaves nothing.
func copyChecked(dir *os.File, name string, file File, from io.Reader) (err error) {
	perm := fs.FileMode(0o666)
	if file.Executable {
		perm = 0o777
	}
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

func check(file File, from io.Reader, to io.Writer) error {
	d, size, err := Hash(io.LimitReader(from, file.Size+1), to)
	if err == nil && (d != file.Digest || size != file.Size) {
		return ErrDamaged
	}
	return err
}
