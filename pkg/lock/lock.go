// Package lock lets processes take turns. The kernel frees a lock when its
// holder ends, however it ends, so no lock is ever stale.
//
// Lock files are never deleted: removing a held one would let a second holder
// in. An existing file also locks on a read-only mount, so holding a lock
// proves nothing about write access.
package lock

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

const (
	retryEvery     = 10 * time.Millisecond
	longestLook    = time.Second
	maxHolderBytes = 4096
)

// ErrBusy says that someone else holds the lock, or every slot.
var ErrBusy = errors.New("lock is held by another process")

// A Lock is held until Release, or until the process ends.
type Lock struct {
	file *flock.Flock
}

// Try takes the first free lock among paths, making its file and folder if
// need be, or returns ErrBusy. One path is a mutex; those of Slots are a
// counting semaphore. Others can read holder, a short text, through Holder.
func Try(holder string, paths ...string) (*Lock, error) {
	for _, path := range paths {
		if err := adminstate.MakeFolder(filepath.Dir(path)); err != nil {
			return nil, err
		}
		file := flock.New(path, flock.SetPermissions(0o666))
		locked, err := tryPastLookers(file)
		if err != nil {
			return nil, err
		}
		if locked {
			adminstate.SetFileMode(path)
			label(path, holder)
			return &Lock{file}, nil
		}
	}
	return nil, ErrBusy
}

// tryPastLookers waits out the shared lock that Holder takes for an instant,
// so that looking at a free lock does not make it busy.
func tryPastLookers(file *flock.Flock) (bool, error) {
	deadline := time.Now().Add(longestLook)
	for {
		if locked, err := file.TryLock(); locked || err != nil {
			return locked, err
		}
		if held, err := isHeld(file.Path()); held || err != nil || time.Now().After(deadline) {
			return false, err
		}
		time.Sleep(time.Millisecond)
	}
}

func isHeld(path string) (bool, error) {
	look := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := look.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case free:
		return false, look.Unlock()
	}
	return true, nil
}

// Wait is Try, repeated until a lock is free or ctx ends.
func Wait(ctx context.Context, holder string, paths ...string) (*Lock, error) {
	for {
		held, err := Try(holder, paths...)
		if !errors.Is(err, ErrBusy) {
			return held, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

// Slots names the lock files of a semaphore that admits count holders.
func Slots(dir string, count int) []string {
	paths := make([]string, 0, max(count, 0))
	for i := range count {
		paths = append(paths, filepath.Join(dir, strconv.Itoa(i)+".lock"))
	}
	return paths
}

// Holder reports whether path is locked, and the text its holder gave, which
// is empty if the holder could not write it. Holder writes nothing.
func Holder(path string) (holder string, held bool, err error) {
	if held, err := isHeld(path); !held {
		return "", false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", true, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxHolderBytes))
	return string(text), true, errors.Join(err, file.Close())
}

// Path returns the file that is locked.
func (l *Lock) Path() string { return l.file.Path() }

// Release frees the lock. Releasing twice does no harm.
func (l *Lock) Release() error { return l.file.Unlock() }

// label is a courtesy to waiters, so its errors are dropped. It avoids
// O_TRUNC, which makes ext4 flush the file on close.
func label(path, holder string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	_, _ = file.WriteString(holder)
	_ = file.Truncate(int64(len(holder)))
	_ = file.Close()
}
