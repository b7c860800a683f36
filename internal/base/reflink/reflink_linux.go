package reflink

import (
	"errors"

	"golang.org/x/sys/unix"
)

func clone(source, dir int, name string, perm uint32) error {
	copied, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, perm)
	if err != nil {
		return err
	}
	if err = errors.Join(unix.IoctlFileClone(copied, source), unix.Close(copied)); err != nil {
		_ = unix.Unlinkat(dir, name, 0)
	}
	return err
}
