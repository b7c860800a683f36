// Package treestate says exactly what is in a worktree, whatever Git's settings
// and index flags would hide.
//
// Git supplies the facts: the index, the untracked files, and the blob of any
// file that it converts. But no file is taken on trust. Each is looked at, and
// hashed unless its inode, size and times are, to the nanosecond, those that
// Git saw when it hashed it. Nothing is written and no lock is taken.
package treestate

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

// A Snapshot is one look at a worktree, or at a commit. Its lists are sorted.
type Snapshot struct {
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
	newest      int64
	index       git.Index
	indexStamp  stamp
	headLogSize int64
}

// Take looks at repo's worktree, against repo.Head.
func Take(ctx context.Context, repo *git.Repo) (*Snapshot, error) {
	return look(ctx, repo, func() (git.Head, error) { return repo.Head, nil }, &Snapshot{})
}

// Again looks at HEAD and the worktree once more.
func (s *Snapshot) Again(ctx context.Context) (*Snapshot, error) {
	return look(ctx, s.repo, func() (git.Head, error) { return s.repo.ReadHead(ctx) }, s)
}

// OfCommit is the snapshot that a complete, clean checkout of head would give.
func OfCommit(ctx context.Context, repo *git.Repo, head git.Head) (*Snapshot, error) {
	entries, err := repo.ListTree(ctx, head.Commit)
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{Path: entry.Path, ID: entry.ID.Raw(), Mode: entry.Mode, Indexed: true}
	}
	return &Snapshot{Head: head, Files: files}, err
}

// IsClean reports whether nothing on disk differs from the commit.
func (s *Snapshot) IsClean() bool { return len(s.Dirty) == 0 }

// IsExact reports whether the files on disk are all of the commit and no more.
func (s *Snapshot) IsExact() bool { return s.Head.Commit != "" && s.IsClean() && len(s.Absent) == 0 }

// Paths lists the files.
func (s *Snapshot) Paths() []string {
	paths := make([]string, len(s.Files))
	for i := range s.Files {
		paths[i] = s.Files[i].Path
	}
	return paths
}

// PathsWithAbsent adds to Paths what the checkout leaves out of the commit.
func (s *Snapshot) PathsWithAbsent() []string { return append(s.Paths(), s.Absent...) }

// Submodules lists the files that are repositories of their own.
func (s *Snapshot) Submodules() []string {
	var paths []string
	for i := range s.Files {
		if s.Files[i].Mode == git.ModeSubmodule {
			paths = append(paths, s.Files[i].Path)
		}
	}
	return paths
}

// Find returns the file at path.
func (s *Snapshot) Find(path string) (File, bool) {
	at := sort.Search(len(s.Files), func(i int) bool { return s.Files[i].Path >= path })
	if at < len(s.Files) && s.Files[at].Path == path {
		return s.Files[at], true
	}
	return File{}, false
}

// Below returns the files in a folder, given with its trailing slash.
func (s *Snapshot) Below(dir string) []File {
	rest := s.Files[sort.Search(len(s.Files), func(i int) bool { return s.Files[i].Path >= dir }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].Path, dir) })]
}

// IsDirty reports whether path is among Dirty.
func (s *Snapshot) IsDirty(path string) bool {
	_, found := slices.BinarySearch(s.Dirty, path)
	return found
}

// Settle waits until any further edit is sure to get a new ctime. File times
// come from a coarse clock, so two edits within one tick look like one.
func (s *Snapshot) Settle() {
	tick := clockTick(s.newest)
	time.Sleep(min(time.Until(time.Unix(0, s.newest).Add(tick)), tick))
}

func clockTick(ctime int64) time.Duration {
	if ctime%int64(time.Second) == 0 {
		return 2 * time.Second // This file system keeps whole seconds.
	}
	return 11 * time.Millisecond
}

func byPath(a, b File) int { return strings.Compare(a.Path, b.Path) }
