package worktree

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// reflink makes a copy that shares its blocks, where the file system can.
func reflink(from, to string) error {
	return copyBytes(from, to, func(writer io.Writer, reader io.Reader) (int64, error) {
		copied, _ := writer.(*os.File)
		source, _ := reader.(*os.File)
		return 0, unix.IoctlFileClone(int(copied.Fd()), int(source.Fd()))
	})
}
