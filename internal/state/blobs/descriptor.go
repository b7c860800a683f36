package blobs

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// A descriptor is an open regular file. An os.File would add three calls to
// the four that the copy of a small file needs.
type descriptor int

// openAt follows no symlink at the name's end.
func openAt(dir int, name string, flags int, perm fs.FileMode) (descriptor, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, uint32(perm)) })
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return descriptor(fd), nil
}

// openToRead waits for no pipe.
func openToRead(path string) (descriptor, error) {
	return openAt(unix.AT_FDCWD, path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
}

func (d descriptor) Fd() uintptr { return uintptr(d) }

func (d descriptor) Close() error { return unix.Close(int(d)) }

func (d descriptor) Read(buffer []byte) (int, error) {
	filled, err := retry(func() (int, error) { return unix.Read(int(d), buffer) })
	if err == nil && filled == 0 && len(buffer) > 0 {
		err = io.EOF
	}
	return filled, err
}

func (d descriptor) Write(data []byte) (written int, err error) {
	for more := 0; err == nil && written < len(data); written += more {
		more, err = retry(func() (int, error) { return unix.Write(int(d), data[written:]) })
	}
	return written, err
}

func retry(call func() (int, error)) (int, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return max(result, 0), err
		}
	}
}

// A stored is a blob of a known size. It spares the read that would only find the end.
type stored struct {
	descriptor
	left int64
}

func (s *stored) Read(buffer []byte) (int, error) {
	filled, err := s.descriptor.Read(buffer)
	if s.left -= int64(filled); err == nil && s.left == 0 && filled < len(buffer) {
		err = io.EOF
	}
	return filled, err
}
