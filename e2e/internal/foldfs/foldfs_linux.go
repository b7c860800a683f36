// Package foldfs mounts a disk that folds case and remembers spellings, as
// macOS's does. Few Linux kernels have one, and those of FUSE packages cache
// each spelling apart, which breaks Git itself.
package foldfs

import (
	"strings"
	"sync"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// Mount shows the empty folder store at dir, with no cache in the kernel.
func Mount(store, dir string) (unmount func() error, err error) {
	root, err := fs.NewLoopbackRoot(store)
	if err != nil {
		return nil, err
	}
	server, err := fuse.NewServer(&disk{RawFileSystem: fs.NewNodeFS(root, &fs.Options{})}, dir, &fuse.MountOptions{DirectMount: true})
	if err != nil {
		return nil, err
	}
	go server.Serve()
	return server.Unmount, server.WaitMount()
}

// A disk puts the first spelling of each name in place of any other.
type disk struct {
	fuse.RawFileSystem
	spellings sync.Map
}

type entry struct {
	folder uint64
	folded string
}

func (d *disk) find(folder uint64, name string) string {
	known, _ := d.spellings.Load(entry{folder, strings.ToLower(name)})
	if spelling, ok := known.(string); ok {
		return spelling
	}
	return name
}

func (d *disk) add(folder uint64, name string) string {
	d.spellings.LoadOrStore(entry{folder, strings.ToLower(name)}, name)
	return d.find(folder, name)
}

func (d *disk) forgetIfGone(folder uint64, name string, status fuse.Status) fuse.Status {
	if status.Ok() {
		d.spellings.Delete(entry{folder, strings.ToLower(name)})
	}
	return status
}

// Forget does nothing, so that a folder keeps its number.
func (d *disk) Forget(uint64, uint64) {}

func (d *disk) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	return d.RawFileSystem.Lookup(cancel, in, d.find(in.NodeId, name), out)
}

func (d *disk) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	return d.RawFileSystem.Create(cancel, in, d.add(in.NodeId, name), out)
}

func (d *disk) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return d.RawFileSystem.Mkdir(cancel, in, d.add(in.NodeId, name), out)
}

func (d *disk) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return d.forgetIfGone(in.NodeId, name, d.RawFileSystem.Unlink(cancel, in, d.find(in.NodeId, name)))
}

func (d *disk) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return d.forgetIfGone(in.NodeId, name, d.RawFileSystem.Rmdir(cancel, in, d.find(in.NodeId, name)))
}

func (d *disk) Rename(cancel <-chan struct{}, in *fuse.RenameIn, from, to string) fuse.Status {
	return d.forgetIfGone(in.NodeId, from, d.RawFileSystem.Rename(cancel, in, d.find(in.NodeId, from), d.add(in.Newdir, to)))
}
