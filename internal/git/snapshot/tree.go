// Package snapshot says exactly what is in a worktree, whatever Git's settings
// and index flags would hide.
//
// Git supplies the facts: the index, the untracked files, and the blob of any
// file that it converts. But no file is taken on trust. Each is looked at, and
// hashed unless its inode, size and times are, to the nanosecond, those that
// Git saw when it hashed it. Nothing is written and no lock is taken.
package snapshot

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/git"
)

// A File is something on disk that Git does not ignore. A submodule is one File.
type File struct {
	Path string
	// ID is the blob that `git add` would make. For a submodule it is its
	// commit, or a digest of its files if they are not that commit's.
	ID   git.RawID
	Mode git.Mode
	// Indexed says that the index has the path.
	Indexed bool
	stamp   stamp
}

// A Tree is one scan of a worktree, or the files of a commit. Its lists are sorted.
type Tree struct {
	Head  git.Head
	Files []File
	// Dirty has each path at which the disk, the index and Head do not all agree.
	Dirty []string
	// Absent has what the commit holds and the checkout leaves out: sparse
	// paths, and submodules that are not initialised.
	Absent []string
	// Filtered has the files that hold more than their clean filter lets Git see.
	Filtered []string
	// Hidden has the dirty files that an index flag or a setting may keep out of `git status`.
	Hidden []string

	repo    *git.Repo
	takenAt time.Time
	// newest is the latest ctime of any file.
	newest     int64
	index      git.Index
	indexStamp stamp
	headLog    git.HeadLog
}

// Scan looks at repo's worktree, against repo.Head.
func Scan(ctx context.Context, repo *git.Repo) (*Tree, error) {
	return scan(ctx, repo, func() (git.Head, error) { return repo.Head, nil }, &Tree{})
}

// Rescan looks at HEAD and the worktree once more.
func (t *Tree) Rescan(ctx context.Context) (*Tree, error) {
	return scan(ctx, t.repo, func() (git.Head, error) { return t.repo.ReadHead(ctx) }, t)
}

// OfCommit is the snapshot that a complete, clean checkout of head would give.
func OfCommit(ctx context.Context, repo *git.Repo, head git.Head) (*Tree, error) {
	entries, err := repo.ListTree(ctx, head.Commit)
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{Path: entry.Path, ID: entry.ID.Raw(), Mode: entry.Mode, Indexed: true}
	}
	return &Tree{Head: head, Files: files}, err
}

// IsClean reports whether nothing on disk differs from the commit.
func (t *Tree) IsClean() bool { return len(t.Dirty) == 0 }

// IsExact reports whether the files on disk are all of the commit and no more.
func (t *Tree) IsExact() bool { return t.Head.Commit != "" && t.IsClean() && len(t.Absent) == 0 }

// Paths lists the files.
func (t *Tree) Paths() []string {
	paths := make([]string, len(t.Files))
	for i := range t.Files {
		paths[i] = t.Files[i].Path
	}
	return paths
}

// PathsWithAbsent adds to Paths what the checkout leaves out of the commit.
func (t *Tree) PathsWithAbsent() []string { return append(t.Paths(), t.Absent...) }

// Submodules lists the files that are repositories of their own.
func (t *Tree) Submodules() []string {
	var paths []string
	for i := range t.Files {
		if t.Files[i].Mode == git.ModeSubmodule {
			paths = append(paths, t.Files[i].Path)
		}
	}
	return paths
}

// Find returns the file at path.
func (t *Tree) Find(path string) (File, bool) {
	at := sort.Search(len(t.Files), func(i int) bool { return t.Files[i].Path >= path })
	if at < len(t.Files) && t.Files[at].Path == path {
		return t.Files[at], true
	}
	return File{}, false
}

// Below returns the files in a folder, given with its trailing slash.
func (t *Tree) Below(dir string) []File {
	rest := t.Files[sort.Search(len(t.Files), func(i int) bool { return t.Files[i].Path >= dir }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].Path, dir) })]
}

// IsDirty reports whether path is among Dirty.
func (t *Tree) IsDirty(path string) bool {
	_, found := slices.BinarySearch(t.Dirty, path)
	return found
}

// Settle waits until any further edit is sure to get a new ctime. File times
// come from a coarse clock, so two edits within one tick look like one.
func (t *Tree) Settle() {
	tick := clockTick(t.newest)
	time.Sleep(min(time.Until(time.Unix(0, t.newest).Add(tick)), tick))
}

func clockTick(ctime int64) time.Duration {
	if ctime%int64(time.Second) == 0 {
		return 2 * time.Second // This file system keeps whole seconds.
	}
	return 11 * time.Millisecond
}

func byPath(a, b File) int { return strings.Compare(a.Path, b.Path) }
