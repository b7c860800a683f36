package treestate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/group"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A looker builds one Snapshot.
type looker struct {
	*Snapshot
	earlier  *Snapshot
	settings git.Settings
	// files has one slot for each index entry, then the untracked. The mode of
	// one that is not on disk is zero.
	files []File
}

func look(ctx context.Context, repo *git.Repo, head func() (git.Head, error), earlier *Snapshot) (*Snapshot, error) {
	l := &looker{Snapshot: &Snapshot{repo: repo, takenAt: time.Now(), headLogSize: repo.HeadLogSize(ctx)}, earlier: earlier}
	var untracked []File
	err := group.All(
		func() (err error) {
			untracked, err = l.listUntracked(ctx)
			return err
		},
		func() (err error) {
			l.settings, err = repo.Settings(ctx)
			return err
		},
		func() (err error) {
			l.Head, err = head()
			return err
		},
		func() error { return l.statTracked(ctx) },
	)
	if err != nil {
		return nil, err
	}
	l.files = append(l.files, untracked...)
	for _, step := range []func(context.Context) error{l.identify, l.distrustFilters, l.compareWithIndex, l.compareWithHead} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	l.Files = slices.DeleteFunc(l.files, func(f File) bool { return f.Mode == 0 })
	if len(untracked) > 0 {
		slices.SortStableFunc(l.Files, byPath)
	}
	// A path in conflict has several index entries.
	l.Files = slices.CompactFunc(l.Files, func(a, b File) bool { return a.Path == b.Path })
	for _, paths := range []*[]string{&l.Dirty, &l.Absent, &l.Filtered} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return l.Snapshot, nil
}

func (l *looker) statTracked(ctx context.Context) (err error) {
	l.indexStamp = stampAt(l.repo.IndexPath())
	l.index = l.earlier.index
	if l.indexStamp != l.earlier.indexStamp || l.earlier.isRacy(l.indexStamp) {
		if l.index, err = l.repo.ReadIndex(ctx); err != nil {
			return err
		}
	}
	l.files = make([]File, len(l.index.Entries))
	for i := range l.files {
		l.files[i].Path, l.files[i].Indexed = l.index.Entries[i].Path, true
	}
	return statAll(l.repo.Root, l.files)
}

func (l *looker) listUntracked(ctx context.Context) ([]File, error) {
	paths, err := l.repo.Untracked(ctx, foldsCase(l.repo.Root))
	if err != nil {
		return nil, err
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		files[i].Path = strings.TrimSuffix(path, "/")
	}
	err = statAll(l.repo.Root, files)
	return slices.DeleteFunc(files, func(f File) bool {
		// Agent sandboxes mount stubs over paths that they protect, and another
		// command's write probe is gone in a moment.
		return f.Mode == 0 || f.stamp.isStub || strings.HasPrefix(filepath.Base(f.Path), adminstate.ProbePrefix)
	}), err
}

func foldsCase(root string) bool {
	lower, err := os.Lstat(filepath.Join(root, ".git"))
	upper, upperErr := os.Lstat(filepath.Join(root, ".GIT"))
	return err == nil && upperErr == nil && os.SameFile(lower, upper)
}

// entryOf returns the index entry for a slot of files, or nil if it is untracked.
func (l *looker) entryOf(slot int) *git.IndexEntry {
	if slot < len(l.index.Entries) {
		return &l.index.Entries[slot]
	}
	return nil
}

func (l *looker) compareWithIndex(ctx context.Context) error {
	var emptySubmodules []string
	sparse := l.settings.IsTrue("core.sparsecheckout")
	for i := range l.files {
		file, entry := &l.files[i], l.entryOf(i)
		l.newest = max(l.newest, file.stamp.ctime)
		switch {
		case entry == nil || entry.Unsettled:
			l.Dirty = append(l.Dirty, file.Path)
		case file.Mode == entry.Mode && file.ID == entry.ID:
		case file.Mode == 0 && entry.SkipWorktree && sparse:
			l.Absent = append(l.Absent, file.Path)
		case file.Mode == 0 && entry.Mode == git.ModeSubmodule && isEmptyDir(filepath.Join(l.repo.Root, file.Path)):
			emptySubmodules = append(emptySubmodules, file.Path)
		case file.Mode == git.ModeSubmodule && file.stamp.isPartial:
			l.Absent = append(l.Absent, file.Path)
		case entry.SkipWorktree || entry.AssumeUnchanged || file.ID == entry.ID:
			l.Hidden = append(l.Hidden, file.Path)
			l.Dirty = append(l.Dirty, file.Path)
		default:
			l.Dirty = append(l.Dirty, file.Path)
		}
	}
	if emptySubmodules == nil {
		return nil
	}
	declared, err := l.repo.Submodules(ctx)
	for _, submodule := range declared {
		if !submodule.Optional && slices.Contains(emptySubmodules, submodule.Path) {
			l.Absent = append(l.Absent, submodule.Path)
		}
	}
	return err
}

func isEmptyDir(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

func (l *looker) compareWithHead(ctx context.Context) error {
	switch l.Head.Tree {
	case "":
		for i := range l.index.Entries {
			l.Dirty = append(l.Dirty, l.index.Entries[i].Path)
		}
	case l.index.Tree:
	default:
		staged, err := l.repo.Staged(ctx, l.Head.Commit)
		l.Dirty = append(l.Dirty, git.Paths(staged)...)
		return err
	}
	return nil
}
