package sweep

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// eachName streams a directory's names, each valid only during its call. It
// reads the kernel's records in place, so no name costs an allocation.
func eachName(ctx context.Context, dir *os.File, visit func(name []byte)) error {
	const sizeAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	buffer := make([]byte, 128<<10)
	for ctx.Err() == nil {
		filled, err := unix.Getdents(int(dir.Fd()), buffer)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return &os.PathError{Op: "list", Path: dir.Name(), Err: err}
		case filled == 0:
			return nil
		}
		for records := buffer[:filled]; len(records) > 0; records = records[binary.NativeEndian.Uint16(records[sizeAt:]):] {
			name := records[nameAt:]
			visit(name[:bytes.IndexByte(name, 0)])
		}
	}
	return ctx.Err()
}
