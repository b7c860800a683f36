// Package snapshot says exactly what is in a worktree, whatever Git's settings
// and index flags would hide.
//
// Git supplies the index, and the blob of any file that it converts. But no file
// is taken on trust. Each file is looked at, and hashed unless its inode, size
// and times are, to the nanosecond, those that Git saw when it hashed it. By the
// same rule each folder is listed, unless it is as an earlier scan listed it.
// Nothing is written and no lock is taken.
package snapshot

import (
	"context"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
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
	// isPointer marks a file of Git LFS whose content is not there.
	isPointer bool
	// isPartial marks a submodule whose only fault is what it leaves out.
	isPartial bool
	stamp     stamp
}

// A Link is a symlink, and what it holds.
type Link struct{ Path, Target string }

// Options say how untracked files get their IDs, and how much is looked at.
type Options struct {
	// NamesOnly reads none of them. Their IDs then change with their stamps.
	NamesOnly bool
	// Digests hashes the large ones, which are otherwise not read either.
	Digests *digests.Memo
	Focus   Focus
}

// A Tree is one scan of a worktree, or the files of a commit. Its lists are sorted.
type Tree struct {
	Head  git.Head
	Files []File
	// Dirty has each path at which the disk, the index and Head do not all agree.
	Dirty []string
	// Absent has what the commit holds and the checkout leaves out: sparse
	// paths, submodules that are not initialised, and Pointers.
	Absent []string
	// Pointers has the files of which Git LFS has checked out no content.
	Pointers []string
	// Ignored has the ignored files and, with a slash, the outermost ignored
	// folders that hold nothing tracked.
	Ignored []string
	Links   []Link
	// Filtered has the files that hold more than their clean filter lets Git see.
	Filtered []string
	// Hidden has the dirty files that an index flag or a setting may keep out of `git status`.
	Hidden []string

	repo    *git.Repo
	options Options
	takenAt time.Time
	// newest is the latest ctime of any file.
	newest     int64
	index      git.Index
	indexStamp stamp
	headLog    git.HeadLog
	// folders has those that were entered, and listings what a later scan may know them by.
	folders  []string
	listings []uint64
	// outerRules are the lists of ignored files that lie outside the worktree.
	outerRules *ignoreRules
	submodules []string
	// staged has the paths at which index differs from Head, if Git was asked.
	staged []string
}

// Scan reads repo's worktree, against repo.Head.
func Scan(ctx context.Context, repo *git.Repo) (*Tree, error) { return ScanWith(ctx, repo, Options{}) }

// ScanWith is Scan with options, which a Rescan keeps.
func ScanWith(ctx context.Context, repo *git.Repo, options Options) (*Tree, error) {
	return scan(ctx, repo, func() (git.Head, error) { return repo.Head, nil }, &Tree{options: options})
}

// Rescan looks at HEAD and the worktree once more.
func (t *Tree) Rescan(ctx context.Context) (*Tree, error) {
	return scan(ctx, t.repo, func() (git.Head, error) { return t.repo.ReadHead(ctx) }, t)
}

// OfCommit is the snapshot that a complete, clean checkout of head would give.
func OfCommit(ctx context.Context, repo *git.Repo, head git.Head) (*Tree, error) {
	entries, err := repo.ListTree(ctx, head.Commit)
	if err != nil {
		return nil, err
	}
	t := &Tree{Head: head, Files: make([]File, len(entries))}
	var links []git.ID
	for i, entry := range entries {
		t.Files[i] = File{Path: entry.Path, ID: entry.ID.Raw(), Mode: entry.Mode, Indexed: true}
		if entry.Mode == git.ModeSymlink {
			t.Links, links = append(t.Links, Link{Path: entry.Path}), append(links, entry.ID)
		}
	}
	t.findSubmodules()
	targets, err := repo.ReadBlobs(ctx, links)
	for i, target := range targets {
		t.Links[i].Target = target
	}
	return t, err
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
func (t *Tree) Submodules() []string { return slices.Clone(t.submodules) }

func (t *Tree) findSubmodules() {
	t.submodules = nil
	for i := range t.Files {
		if t.Files[i].Mode == git.ModeSubmodule {
			t.submodules = append(t.submodules, t.Files[i].Path)
		}
	}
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

// IsIgnored reports whether path is, or lies in, something that Git ignores. It need not exist.
func (t *Tree) IsIgnored(path string) bool {
	at, found := slices.BinarySearch(t.Ignored, path)
	return found || at > 0 && strings.HasSuffix(t.Ignored[at-1], "/") && strings.HasPrefix(path, t.Ignored[at-1])
}

// Resolve follows the tree's symlinks through a path from its root. The result
// is absolute, or begins with "..", if they lead out of the tree.
func (t *Tree) Resolve(name string) string {
	const mostLinks = 40
	resolved, rest := ".", name
	for links := 0; rest != "" && links <= mostLinks; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		resolved = path.Join(resolved, part)
		at, isLink := slices.BinarySearchFunc(t.Links, resolved, func(l Link, name string) int { return strings.Compare(l.Path, name) })
		if !isLink {
			continue
		}
		if links++; path.IsAbs(t.Links[at].Target) {
			return path.Join(t.Links[at].Target, rest)
		}
		resolved, rest = path.Dir(resolved), t.Links[at].Target+"/"+rest
	}
	return resolved
}

// Settle waits until any further edit is sure to get a new ctime.
func (t *Tree) Settle() { digests.Settle(t.newest) }

func byPath(a, b File) int { return strings.Compare(a.Path, b.Path) }
