package gitobj

import (
	"bufio"
	"strings"

	"github.com/go-git/go-billy/v5"
)

// bufferedIndexes spares hundreds of system calls, since go-git reads a pack's
// index from start to end, four bytes at a time.
type bufferedIndexes struct{ billy.Filesystem }

func (fs bufferedIndexes) Open(name string) (billy.File, error) {
	file, err := fs.Filesystem.Open(name)
	if err != nil || !strings.HasSuffix(name, ".idx") {
		return file, err
	}
	return bufferedFile{file, bufio.NewReader(file)}, nil
}

type bufferedFile struct {
	billy.File
	buffered *bufio.Reader
}

func (f bufferedFile) Read(into []byte) (int, error) { return f.buffered.Read(into) }
