package worktree

import (
	"os"

	"golang.org/x/sys/unix"
)

// reflink makes a copy that shares its blocks, where the file system can.
func reflink(from, to string) error {
	return copyFile(from, to, func(copied, source *os.File) error {
		return unix.IoctlFileClone(int(copied.Fd()), int(source.Fd()))
	})
}
