// Package smallfile reads the files that people write, which are small unless
// something has gone wrong.
package smallfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
)

// MaxBytes is the limit of such a file, unless its kind has a lower one.
const MaxBytes = 8 << 20

// Read returns a regular file's content. It stops one byte past limit, so that
// the caller can tell a file that is too large without holding it whole.
func Read(path string, limit int) ([]byte, error) {
	// O_NONBLOCK keeps a named pipe from hanging the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New(path + " is not a regular file")
	}
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), int64(limit))+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, int64(limit)+1))
	return content.Bytes(), err
}
