package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/git-discern/git-discern/internal/share/stall"
)

// A folder is a store on a disk that other machines and users may write at the same time.
// It takes no lock, since network disks seldom keep one: a file gets its name only once it is whole.
type folder struct {
	path  string
	limit int64
	watch *stall.Watch
	// written counts the bytes since the last Trim.
	written atomic.Int64
}

// partialMark is in the name of a file that is still being written.
const partialMark = ".partial-"

// fileOf spreads the names over 256 subfolders.
func fileOf(name string) string {
	kind, digest := path.Split(name)
	return path.Join(kind, digest[:2], digest)
}

func (f *folder) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	from, to := io.Pipe()
	stop := context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	opened := make(chan error, 1)
	go func() {
		defer stop()
		file, _, err := f.open(name)
		if opened <- err; err != nil {
			return
		}
		defer file.Close()
		_, err = io.Copy(to, file)
		to.CloseWithError(err)
	}()
	if err := await(ctx, opened); err != nil {
		return nil, err
	}
	return from, nil
}

func (f *folder) Size(ctx context.Context, name string) (int64, error) {
	var size atomic.Int64
	err := abandonable(ctx, func() error {
		file, info, err := f.open(name)
		if err != nil {
			return err
		}
		size.Store(info.Size())
		return file.Close()
	})
	return size.Load(), err
}

// open follows no link out of the folder, and takes anything but a regular file for none.
func (f *folder) open(name string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return nil, nil, absentIfMissing(err)
	}
	defer root.Close()
	if info, err := root.Lstat(fileOf(name)); err == nil && !info.Mode().IsRegular() {
		return nil, nil, ErrAbsent
	}
	file, err := root.OpenFile(fileOf(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, absentIfMissing(err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	// Trim evicts by this time. A reader who may not set it loses nothing else.
	if now := time.Now(); now.Sub(info.ModTime()) > time.Minute {
		_ = root.Chtimes(fileOf(name), now, now)
	}
	return file, info, nil
}

// absentIfMissing also knows the error of a file that another machine has just removed.
func absentIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE) {
		return ErrAbsent
	}
	return err
}

func (f *folder) Put(ctx context.Context, name string, content Content) error {
	if f.written.Add(content.Size) > f.limit {
		return fmt.Errorf("these outputs are past share.store_limit, which is %d bytes", f.limit)
	}
	return abandonable(ctx, func() error {
		if err := os.MkdirAll(f.path, 0o777); err != nil {
			return err
		}
		root, err := os.OpenRoot(f.path)
		if err != nil {
			return err
		}
		defer root.Close()
		return write(root, fileOf(name), content)
	})
}

// write gives what it makes the folder's own permissions, so that all who may write there can share it.
func write(root *os.Root, target string, content Content) error {
	top, err := root.Stat(".")
	if err != nil {
		return err
	}
	mode := top.Mode() & (fs.ModePerm | fs.ModeSetgid)
	for _, dir := range []string{path.Dir(path.Dir(target)), path.Dir(target)} {
		if err := root.Mkdir(dir, mode.Perm()); err == nil {
			_ = root.Chmod(dir, mode)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	body, err := content.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	partial := target + partialMark + rand.Text()
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&0o666)
	if err != nil {
		return err
	}
	// Some network disks have no modes.
	_ = file.Chmod(mode & 0o666)
	_, err = io.CopyN(file, body, content.Size)
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(partial, target)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return err
}

// abandonable returns when ctx ends, even if a disk that has gone away keeps do waiting.
func abandonable(ctx context.Context, do func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- do() }()
	return await(ctx, ended)
}

func await(ctx context.Context, ended <-chan error) error {
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
