// Package atomicfile replaces a file in one step: a reader sees the old bytes
// or the new ones, never a mix, even if the writer is killed.
//
// The new bytes are written beside the target and renamed over it, so a write
// needs no temp directory and no access beyond the target's own folder.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write replaces path with data and exactly the permissions perm. When it
// returns nil, the file also survives a power cut. A symlink at path is
// replaced, not followed.
func Write(path string, data []byte, perm fs.FileMode) error {
	pending, err := writeAside(path, data, perm)
	if err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return errors.Join(err, pending.Cleanup())
	}
	return syncDir(filepath.Dir(path))
}

// WriteUnsynced is Write without the wait for the disk. After a power cut the
// file may be old or empty, so use it for what can be made again.
func WriteUnsynced(path string, data []byte, perm fs.FileMode) error {
	pending, err := writeAside(path, data, perm)
	if err != nil {
		return err
	}
	if err = pending.File.Close(); err == nil {
		err = os.Rename(pending.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(pending.Name()))
	}
	return nil
}

// RemoveLeftovers deletes what killed writes of path left beside it. No write
// of path may be under way.
func RemoveLeftovers(path string) error {
	dir, name := filepath.Split(path)
	siblings, err := os.ReadDir(filepath.Clean(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, sibling := range siblings {
		suffix, ok := strings.CutPrefix(sibling.Name(), "."+name)
		if ok && sibling.Type().IsRegular() && isRandomSuffix(suffix) {
			err = errors.Join(err, os.Remove(dir+sibling.Name()))
		}
	}
	return err
}

// isRandomSuffix recognises renameio's random 63-bit number. A backup that a
// person named with a date and time is shorter.
func isRandomSuffix(s string) bool {
	return len(s) > len("20060102150405") && strings.Trim(s, "0123456789") == ""
}

func writeAside(path string, data []byte, perm fs.FileMode) (*renameio.PendingFile, error) {
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(perm))
	if err != nil {
		return nil, err
	}
	if _, err := pending.Write(data); err != nil {
		return nil, errors.Join(err, pending.Cleanup())
	}
	return pending, nil
}

func syncDir(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	err = handle.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // Some network file systems cannot sync a directory.
	}
	return errors.Join(err, handle.Close())
}
