package worktree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/reflink"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// copyWhole never leaves half a file under the final name. The name it writes
// aside is one that the next write probe clears away after a kill.
func copyWhole(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	aside := filepath.Join(filepath.Dir(to), fmt.Sprintf("%s%d-copy", adminstate.ProbePrefix, os.Getpid()))
	err := copyFile(from, aside)
	if err == nil {
		err = os.Rename(aside, to)
	}
	if err != nil {
		_ = os.Remove(aside)
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	if reflink.Clone(source, dir, filepath.Base(to), 0o600) == nil {
		return os.Chmod(to, info.Mode().Perm())
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(copied, source); err == nil {
		err = copied.Chmod(info.Mode().Perm())
	}
	return errors.Join(err, copied.Close())
}

// sameContent compares symlinks by their targets. It is false for files that cannot be read.
func sameContent(a, b string) bool {
	targetOfA, _ := os.Readlink(a)
	if targetOfB, _ := os.Readlink(b); targetOfA != "" || targetOfB != "" {
		return targetOfA == targetOfB
	}
	var memo digests.Memo
	digest := memo.File(a)
	return digest != "" && digest == memo.File(b)
}
