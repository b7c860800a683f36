package snapshot

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
)

// OfIndex is the tree that a commit would get. It does not look at the disk.
func OfIndex(ctx context.Context, repo *git.Repo) (*Tree, error) {
	t := &Tree{Head: repo.Head, repo: repo, takenAt: time.Now(), indexStamp: stampAt(repo.IndexPath())}
	var staged []git.Change
	err := parallel.All(
		func() (err error) {
			if t.Head.Commit != "" {
				staged, err = repo.Staged(ctx, t.Head.Commit)
			}
			return err
		},
		func() (err error) {
			if t.index, err = repo.ReadIndex(ctx); err == nil {
				err = t.takeIndex()
			}
			return err
		},
	)
	if err != nil {
		return nil, err
	}
	if stampAt(repo.IndexPath()) != t.indexStamp { // The two may have read different ones.
		return OfIndex(ctx, repo)
	}
	if t.Dirty = git.Paths(staged); t.Head.Commit == "" {
		t.Dirty = t.Paths()
	}
	t.staged = t.Dirty
	return t, nil
}

func (t *Tree) takeIndex() error {
	var conflicts []string
	t.Files = make([]File, 0, len(t.index.Entries))
	for i := range t.index.Entries {
		if entry := &t.index.Entries[i]; entry.InConflict {
			conflicts = append(conflicts, entry.Path)
		} else if !entry.Unsettled {
			t.Files = append(t.Files, fileOf(entry))
		}
	}
	t.findSubmodules()
	if conflicts != nil {
		return result.Fail(result.Conflict, "nothing can be committed while there are conflicts: %s", text.Names(slices.Compact(conflicts))).
			Next("Resolve them and stage the files with `git add`, then run the command again.")
	}
	return nil
}

func fileOf(entry *git.IndexEntry) File {
	return File{Path: entry.Path, ID: entry.ID, Mode: entry.Mode, Indexed: true}
}

// A Focus is the folders that a scan lists, each with a slash. In any other
// folder that holds tracked files, the index is taken on trust. Nil is all.
type Focus map[string]bool

// AddFile adds the folders above a file, and reports whether one is new.
func (f Focus) AddFile(file string) (isNew bool) {
	for dir := path.Dir(file); dir != "." && !f[dir+"/"]; dir = path.Dir(dir) {
		f[dir+"/"], isNew = true, true
	}
	return isNew
}

// ScanDisk scans the worktree of a tree that OfIndex made.
func (t *Tree) ScanDisk(ctx context.Context, options Options) (*Tree, error) {
	earlier := *t
	earlier.Files, earlier.options = nil, options
	return scan(ctx, t.repo, func() (git.Head, error) { return t.Head, nil }, &earlier)
}

// trust fills in the files of a folder that is out of focus.
func (w *walker) trust(dir *folder) {
	for i := dir.first; i < dir.end; i++ {
		if !w.entries[i].SkipWorktree {
			w.tracked[i] = fileOf(&w.entries[i])
		}
	}
}

// isTrusted reports whether the file is there only on the index's word.
func (f *File) isTrusted() bool { return f.Mode != 0 && f.stamp.ctime == 0 && f.ID != "" }

// AsStaged returns the scan as it would be with no unstaged edit and no untracked
// file, and the paths at which that differs. Submodules stay as they are checked
// out, and what a sparse checkout leaves out stays out.
func (t *Tree) AsStaged() (staged *Tree, unstaged []string) {
	for _, path := range t.Dirty {
		file, _ := t.Find(path)
		entry := t.index.Find(path)
		if entry.Unsettled {
			entry = git.IndexEntry{}
		}
		if entry.Mode != git.ModeSubmodule && (file.ID != entry.ID || file.Mode != entry.Mode) {
			unstaged = append(unstaged, path)
		}
	}
	if unstaged == nil {
		return t, nil
	}
	isUnstaged := func(path string) bool {
		_, found := slices.BinarySearch(unstaged, path)
		return found
	}
	view := *t
	view.Files = slices.DeleteFunc(slices.Clone(t.Files), func(file File) bool { return isUnstaged(file.Path) })
	view.Links = slices.DeleteFunc(slices.Clone(t.Links), func(link Link) bool { return isUnstaged(link.Path) })
	for _, path := range unstaged {
		if entry := t.index.Find(path); entry.Mode != 0 && !entry.Unsettled {
			view.Files = append(view.Files, fileOf(&entry))
		}
	}
	slices.SortStableFunc(view.Files, byPath)
	view.findSubmodules()
	view.Dirty = t.staged
	return &view, unstaged
}

// Index is the index as the scan read it.
func (t *Tree) Index() git.Index { return t.index }

// IndexNow reads the index again, unless it is sure to be the same.
func (t *Tree) IndexNow(ctx context.Context) (index git.Index, isSame bool, err error) {
	if now := stampAt(t.repo.IndexPath()); now == t.indexStamp && !t.isRacy(now) {
		return t.index, true, nil
	}
	index, err = t.repo.ReadIndex(ctx)
	return index, err == nil && index.StagesAlike(t.index), err
}
