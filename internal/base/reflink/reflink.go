// Package reflink makes copies that share their blocks, where the file system
// can. Unlike a hard link, such a copy never changes with its source.
package reflink

import (
	"io/fs"
)

// A File is open, as an os.File is.
type File interface{ Fd() uintptr }

// Clone makes name, which must not exist, in dir. It leaves nothing if it fails.
func Clone(source, dir File, name string, perm fs.FileMode) error {
	return clone(int(source.Fd()), int(dir.Fd()), name, uint32(perm))
}
