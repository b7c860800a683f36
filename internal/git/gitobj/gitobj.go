// Package gitobj reads refs and objects in process, through go-git, which is
// several times faster than starting Git for each.
//
// go-git cannot read reftable, cuts SHA-256 ids short, and misses objects in
// partial clones, alternates and some packs. So it is used only for formats
// that it knows, and Git is asked whenever it does not find an object.
//
// Only its packages for the formats are used. Its storage brings a config parser
// and gob with it, and its commits bring OpenPGP: 3 MB a tool, and a slower start.
package gitobj

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/git"
)

// A Reader may be used from many goroutines.
type Reader struct {
	repo *git.Repo
	// onlyGit says that the repository has a format which go-git does not know.
	onlyGit bool
	packs   func() ([]pack, error)
	// known has the bytes of some objects.
	known sync.Map
	// mu guards the packs' indexes, which fill a table as they are read.
	mu sync.Mutex
}

// New reads nothing yet.
func New(repo *git.Repo) *Reader {
	_, err := os.Stat(filepath.Join(repo.Admin.Common, "reftable"))
	r := &Reader{repo: repo, onlyGit: repo.Format != git.SHA1 || !errors.Is(err, os.ErrNotExist)}
	r.packs = sync.OnceValues(r.readIndexes)
	return r
}

// Commit describes a commit.
func (r *Reader) Commit(ctx context.Context, id git.ID) (git.Commit, error) {
	if described, err := r.commit(id); err == nil {
		return described, nil
	}
	return r.repo.ReadCommit(ctx, id)
}

// File returns a file as a commit has it, through symlinks within the commit.
// It stops one byte past smallfile.MaxBytes.
func (r *Reader) File(ctx context.Context, id git.ID, path string) (content []byte, found bool, err error) {
	if file, err := r.entryAt(id, path); err == nil && file.mode.IsFile() {
		if content, err := r.read(plumbing.BlobObject, file.id, smallfile.MaxBytes+1); err == nil {
			return content, true, nil
		}
	}
	if r.lacks(id, path) {
		return nil, false, nil
	}
	return r.repo.ReadFile(ctx, id, path)
}

// lacks reports whether a commit surely has nothing at a path, not even behind a link to a folder.
func (r *Reader) lacks(commit git.ID, name string) bool {
	if !fs.ValidPath(name) {
		return false
	}
	for at := name; at != "."; at = path.Dir(at) {
		found, err := r.entryAt(commit, at)
		if err != nil {
			return false
		}
		if found.mode != 0 {
			return at != name && found.mode != git.ModeSymlink
		}
	}
	return name != "."
}

// BlobsAt is Repo.BlobsAt. It asks Git only about a symlink, or what it cannot read.
func (r *Reader) BlobsAt(ctx context.Context, commits []git.ID, paths ...string) (map[git.ID]map[string]git.ID, error) {
	blobs := map[git.ID]map[string]git.ID{}
	for _, commit := range commits {
		blobs[commit] = map[string]git.ID{}
		for _, path := range paths {
			file, err := r.entryAt(commit, path)
			if err == nil && file.mode.IsFile() {
				blobs[commit][path] = git.ID(file.id.String())
				continue
			}
			if !r.lacks(commit, path) {
				return r.repo.BlobsAt(ctx, commits, paths...)
			}
		}
	}
	return blobs, nil
}

// SameEntry reports whether two commits have the same at path, or both nothing.
func (r *Reader) SameEntry(ctx context.Context, a, b git.ID, path string) bool {
	inA, errA := r.entryAt(a, path)
	inB, errB := r.entryAt(b, path)
	if errA != nil || errB != nil {
		return r.repo.SameEntry(ctx, a, b, path)
	}
	return inA == inB
}
