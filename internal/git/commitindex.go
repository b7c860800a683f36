package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

const indexVariable = "GIT_INDEX_FILE"

// ForCommit returns a view of the index that is about to be committed. For
// `commit -a` and `commit PATH`, Git makes one and names it to its hooks.
func (r *Repo) ForCommit() *Repo {
	named := os.Getenv(indexVariable)
	if named == "" {
		return r
	}
	if !filepath.IsAbs(named) {
		named = filepath.Join(r.Root, named)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(named)); err == nil {
		named = filepath.Join(dir, filepath.Base(named))
	}
	return r.withIndex(named)
}

// IsAboutToCommit reports whether this is the view that ForCommit gives in one of a commit's hooks.
func (r *Repo) IsAboutToCommit() bool { return r.index != "" }

func (r *Repo) withIndex(path string) *Repo {
	view := *r
	view.index, view.env = path, r.env.With(indexVariable+"="+path)
	return &view
}

// HasOwnIndex reports whether the index is the one that a job's `git` would read.
func (r *Repo) HasOwnIndex() bool { return r.IndexPath() == filepath.Join(r.Admin.Worktree, "index") }

// StoreFiles writes the blob that `git add` would make of each file.
func (r *Repo) StoreFiles(ctx context.Context, paths []string) ([]ID, error) {
	return r.hashFiles(ctx, paths, "-w")
}

// StageEntries puts entries in the index, and takes out those of no mode.
//
// Under `commit PATH`, Git has already written the index that will stand after
// the commit. It gets the entries of the paths that it holds alike, or the
// commit would leave their reverse staged.
func (r *Repo) StageEntries(ctx context.Context, entries []TreeEntry) error {
	if next := r.withIndex(filepath.Join(r.Admin.Worktree, "index.lock")); strings.HasPrefix(filepath.Base(r.index), "next-index-") {
		own, err := r.ReadIndex(ctx)
		later, laterErr := next.ReadIndex(ctx)
		if err = errors.Join(err, laterErr); err != nil {
			return err
		}
		alike := slices.DeleteFunc(slices.Clone(entries), func(entry TreeEntry) bool { return own.Find(entry.Path).ID != later.Find(entry.Path).ID })
		if err := next.replaceInLock(ctx, alike); err != nil {
			return err
		}
	}
	if strings.HasSuffix(r.index, ".lock") {
		return r.replaceInLock(ctx, entries)
	}
	if _, err := os.Lstat(r.IndexPath()); errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return r.replaceEntries(ctx, entries)
}

// replaceInLock is replaceEntries for an index that is a commit's lock file. Git works on a copy, because one that
// outlived a killed hook would make the lock anew after the commit had removed it.
func (r *Repo) replaceInLock(ctx context.Context, entries []TreeEntry) error {
	folder, err := tempFolder("fixes are staged through the temp directory")
	if err != nil {
		return err
	}
	defer folder.Remove()
	aside := r.withIndex(filepath.Join(folder.Path, "index"))
	if err := copyIndex(r.index, aside.index); err != nil {
		return err
	}
	if err := aside.replaceEntries(ctx, entries); err != nil {
		return err
	}
	// The commit itself may have been killed meanwhile.
	if _, err := os.Lstat(r.index); err != nil {
		return err
	}
	return copyIndex(aside.index, r.index)
}

// copyIndex keeps the index's time, by which Git knows which cached stat data it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteUnsynced(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// replaceEntries keeps the flags that hide a file's edits from `git add`, which a new entry lacks.
func (r *Repo) replaceEntries(ctx context.Context, entries []TreeEntry) error {
	var staying []string
	for _, entry := range entries {
		if entry.Mode != 0 {
			staying = append(staying, entry.Path)
		}
	}
	flags, err := r.readFlags(ctx, staying)
	if err != nil {
		return err
	}
	if err := r.updateIndex(ctx, listEntries(entries), "--index-info"); err != nil {
		return err
	}
	return r.setFlags(ctx, flags)
}

// Find returns the first entry of a path, or one of no mode.
func (i Index) Find(path string) IndexEntry {
	at, found := slices.BinarySearchFunc(i.Entries, path, func(entry IndexEntry, path string) int { return strings.Compare(entry.Path, path) })
	if !found {
		return IndexEntry{}
	}
	return i.Entries[at]
}

// MergeFiles returns ours with the changes that lead from base to theirs. All
// three are paths. It is not clean if the changes collide, or a file is no text.
func (r *Repo) MergeFiles(ctx context.Context, ours, base, theirs string) (merged []byte, isClean bool, err error) {
	out, err := r.read(ctx, "merge-file", "--stdout", "--quiet", "--", ours, base, theirs)
	if proc.ExitStatus(err) > 0 {
		return nil, false, nil
	}
	return []byte(out), err == nil, err
}

// StagesAlike reports whether two indexes would make the same commit.
func (i Index) StagesAlike(other Index) bool {
	return slices.EqualFunc(i.Entries, other.Entries, func(a, b IndexEntry) bool {
		isSameFile := a.ID == b.ID && a.Mode == b.Mode
		isSameEntry := a.Path == b.Path && a.Unsettled == b.Unsettled
		return isSameFile && isSameEntry
	})
}
