package staging

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// Fixes are what fixers made of some files of the index.
type Fixes struct {
	Paths []string
	// Before is the index, and After the scan of where the fixers ran.
	Before git.Index
	After  *snapshot.Tree
}

// Stage puts the fixed files, which lie in from, in home's index. It returns
// those that are no longer as After has them, and then stages none.
func (f Fixes) Stage(ctx context.Context, from, home *git.Repo) (moved []string, err error) {
	entries, present := make([]git.TreeEntry, len(f.Paths)), []string(nil)
	for i, path := range f.Paths {
		entries[i] = git.TreeEntry{Path: path, ID: f.Before.Find(path).ID.ID()}
		if file, found := f.After.Find(path); found {
			entries[i].Mode, present = file.Mode, append(present, path)
		}
	}
	ids, err := from.StoreFiles(ctx, present)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if entry.Mode == 0 {
			continue
		}
		entries[i].ID, ids = ids[0], ids[1:]
		if file, _ := f.After.Find(entry.Path); file.Indexed && file.ID.ID() != entries[i].ID {
			moved = append(moved, entry.Path)
		}
	}
	if moved != nil {
		return moved, nil
	}
	return nil, home.StageEntries(ctx, entries)
}

// Deliver brings the fixes from the copy to home's working files, beside any
// unstaged edit. It returns the paths at which the two collide, and leaves those alone.
func (f Fixes) Deliver(ctx context.Context, c *Copy, home *git.Repo) (collided []string, err error) {
	defer os.RemoveAll(home.Admin.Path(adminstate.PendingFix))
	for _, path := range f.Paths {
		isDelivered, err := f.deliver(ctx, c, home, path)
		if err != nil {
			return collided, err
		} else if !isDelivered {
			collided = append(collided, path)
		}
	}
	return collided, nil
}

// A version is a file's content, or its absence.
type version struct {
	content []byte
	exists  bool
}

func (v version) equals(other version) bool {
	return v.exists == other.exists && bytes.Equal(v.content, other.content)
}

func readVersion(path string) (version, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	}
	return version{content, true}, err
}

func (f Fixes) deliver(ctx context.Context, c *Copy, home *git.Repo, path string) (bool, error) {
	target, source := filepath.Join(home.Root, path), filepath.Join(c.Root, path)
	seen, entry := digests.Lstat(target), f.Before.Find(path)
	if seen.Exists() && !seen.IsFile() || leadsThroughOther(home.Root, filepath.Dir(path)) {
		return false, nil
	}
	if seen.IsRecent() {
		digests.Settle(seen.Ctime)
	}
	working, err := readVersion(target)
	fixed, fixedErr := readVersion(source)
	base, baseErr := c.stagedVersion(ctx, entry, working)
	switch err = errors.Join(err, fixedErr, baseErr); {
	case err != nil:
		return false, err
	case working.equals(base), working.equals(fixed):
	case !working.exists || !fixed.exists || !base.exists:
		return false, nil
	default:
		var isClean bool
		if fixed.content, isClean, err = c.merge(ctx, working, base, source); !isClean {
			return false, err
		}
	}
	permissions := fs.FileMode(seen.Mode) & fs.ModePerm
	if after, _ := f.After.Find(path); after.Mode != entry.Mode {
		permissions = withMode(permissions, after.Mode)
	}
	switch {
	case digests.Lstat(target) != seen: // It was saved meanwhile.
		return false, nil
	case working.equals(fixed) && (!fixed.exists || permissions == fs.FileMode(seen.Mode)&fs.ModePerm):
		return true, nil
	case !fixed.exists:
		return true, os.Remove(target)
	}
	return true, replace(home.Admin, target, fixed.content, permissions, !working.equals(base))
}

// stagedVersion is what a checkout of an entry would write. It asks Git only if the working file is something else.
func (c *Copy) stagedVersion(ctx context.Context, entry git.IndexEntry, working version) (version, error) {
	if entry.Mode == 0 {
		return version{}, nil
	}
	if working.exists && c.Format.BlobID(working.content) == entry.ID {
		return working, nil
	}
	var staged bytes.Buffer
	err := c.Smudge(ctx, entry.Path, entry.ID.ID(), &staged)
	return version{staged.Bytes(), true}, err
}

func withMode(permissions fs.FileMode, mode git.Mode) fs.FileMode {
	if permissions == 0 {
		permissions = 0o644
	}
	if mode == git.ModeExecutable {
		return permissions | permissions&0o444>>2
	}
	return permissions &^ 0o111
}

// leadsThroughOther reports whether a symlink or a file stands where dir, or a folder above it, should be.
func leadsThroughOther(root, dir string) bool {
	for ; dir != "."; dir = filepath.Dir(dir) {
		if stamp := digests.Lstat(filepath.Join(root, dir)); stamp.Exists() && !stamp.IsDir() {
			return true
		}
	}
	return false
}

func (c *Copy) merge(ctx context.Context, working, base version, fixed string) (merged []byte, isClean bool, err error) {
	workingPath, basePath := filepath.Join(c.folder.Path, "working"), filepath.Join(c.folder.Path, "base")
	if err := errors.Join(os.WriteFile(workingPath, working.content, 0o600), os.WriteFile(basePath, base.content, 0o600)); err != nil {
		return nil, false, err
	}
	return c.MergeFiles(ctx, workingPath, basePath, fixed)
}

// replace is one rename from the admin directory, so that a kill leaves the old file or the new, and nothing beside it.
// It waits for the disk only if the content has an edit that Git's objects lack.
func replace(admin adminstate.Dirs, path string, content []byte, permissions fs.FileMode, hasEdit bool) error {
	pending, write := admin.Path(adminstate.PendingFix), atomicfile.WriteUnsynced
	if hasEdit {
		write = atomicfile.Write
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), adminstate.MakeFolder(pending)); err != nil {
		return err
	}
	pending = filepath.Join(pending, "file")
	if err := write(pending, content, permissions); err != nil {
		return err
	}
	if err := os.Rename(pending, path); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	// The worktree is on another disk.
	_ = atomicfile.RemoveLeftovers(path)
	return write(path, content, permissions)
}
