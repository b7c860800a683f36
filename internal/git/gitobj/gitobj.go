// Package gitobj reads refs and objects in process, through go-git, which is
// several times faster than starting Git for each.
//
// go-git cannot read reftable, cuts SHA-256 ids short, and misses objects in
// partial clones, alternates and some packs. So it is used only for formats
// that it knows, and Git is asked whenever it does not find an object.
package gitobj

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/git"
)

// maxIndexBytes is where loading the pack indexes starts to cost more than Git.
const maxIndexBytes = 256 << 10

// A Reader may be used from many goroutines.
type Reader struct {
	repo *git.Repo
	// storage is nil where only Git can read the repository.
	storage    *filesystem.Storage
	smallPacks func() bool
	mu         sync.Mutex
}

// New reads nothing yet.
func New(repo *git.Repo) *Reader {
	r := &Reader{repo: repo, smallPacks: sync.OnceValue(func() bool { return hasSmallPacks(repo.Admin.Common) })}
	if _, err := os.Stat(filepath.Join(repo.Admin.Common, "reftable")); repo.Format == git.SHA1 && errors.Is(err, os.ErrNotExist) {
		r.storage = filesystem.NewStorageWithOptions(bufferedIndexes{osfs.New(repo.Admin.Common)}, cache.NewObjectLRU(4*cache.MiByte),
			filesystem.Options{LargeObjectThreshold: smallfile.MaxBytes})
	}
	return r
}

func hasSmallPacks(commonDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(commonDir, "objects", "pack"))
	var total int64
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".idx") {
			continue
		}
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	return total <= maxIndexBytes
}

// Refs returns those of the named branches and remote-tracking branches that exist.
func (r *Reader) Refs(ctx context.Context, names ...string) (map[string]git.Ref, error) {
	if found, ok := r.refsInProcess(names); ok {
		return found, nil
	}
	refs, err := r.repo.Refs(ctx, names...)
	found := map[string]git.Ref{}
	for _, ref := range refs {
		for _, name := range names {
			if ref.Name == name {
				found[name] = ref
			}
		}
	}
	return found, err
}

func (r *Reader) refsInProcess(names []string) (map[string]git.Ref, bool) {
	if r.storage == nil {
		return nil, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	found := map[string]git.Ref{}
	for _, name := range names {
		if plumbing.ReferenceName(name).Validate() != nil {
			return nil, false
		}
		var target string
		ref, err := r.storage.Reference(plumbing.ReferenceName(name))
		if err == nil && ref.Type() == plumbing.SymbolicReference {
			target = ref.Target().String()
			ref, err = r.storage.Reference(ref.Target())
		}
		switch {
		case errors.Is(err, plumbing.ErrReferenceNotFound):
		case err != nil || ref.Hash().IsZero():
			return nil, false
		default:
			found[name] = git.Ref{Name: name, ID: git.ID(ref.Hash().String()), Target: target}
		}
	}
	return found, true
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
	return r.repo.ReadFile(ctx, id, path)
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
