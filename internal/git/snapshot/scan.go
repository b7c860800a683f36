package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A scanner builds one Tree.
type scanner struct {
	*Tree
	earlier  *Tree
	settings git.Settings
	// files has one slot for each index entry, then the untracked. The mode of
	// one that is not on disk is zero.
	files []File
}

func scan(ctx context.Context, repo *git.Repo, head func() (git.Head, error), earlier *Tree) (*Tree, error) {
	s := &scanner{Tree: &Tree{repo: repo, takenAt: time.Now(), headLog: repo.ReadHeadLog(ctx)}, earlier: earlier}
	var untracked []File
	err := parallel.All(
		func() (err error) {
			untracked, err = s.listUntracked(ctx)
			return err
		},
		func() (err error) {
			s.settings, err = repo.Settings(ctx)
			return err
		},
		func() (err error) {
			s.Head, err = head()
			return err
		},
		func() error { return s.statTracked(ctx) },
	)
	if err != nil {
		return nil, err
	}
	s.files = append(s.files, untracked...)
	for _, step := range []func(context.Context) error{s.identify, s.checkFilters, s.compareWithIndex, s.compareWithHead} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	s.Files = slices.DeleteFunc(s.files, func(f File) bool { return f.Mode == 0 })
	if len(untracked) > 0 {
		slices.SortStableFunc(s.Files, byPath)
	}
	// A path in conflict has several index entries.
	s.Files = slices.CompactFunc(s.Files, func(a, b File) bool { return a.Path == b.Path })
	for _, paths := range []*[]string{&s.Dirty, &s.Absent, &s.Filtered} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return s.Tree, nil
}

func (s *scanner) statTracked(ctx context.Context) (err error) {
	s.indexStamp = stampAt(s.repo.IndexPath())
	s.index = s.earlier.index
	if s.indexStamp != s.earlier.indexStamp || s.earlier.isRacy(s.indexStamp) {
		if s.index, err = s.repo.ReadIndex(ctx); err != nil {
			return err
		}
	}
	s.files = make([]File, len(s.index.Entries))
	for i := range s.files {
		s.files[i].Path, s.files[i].Indexed = s.index.Entries[i].Path, true
	}
	return statAll(s.repo.Root, s.files)
}

func (s *scanner) listUntracked(ctx context.Context) ([]File, error) {
	paths, err := s.repo.Untracked(ctx, foldsCase(s.repo.Root))
	if err != nil {
		return nil, err
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		files[i].Path = strings.TrimSuffix(path, "/")
	}
	err = statAll(s.repo.Root, files)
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
func (s *scanner) entryOf(slot int) *git.IndexEntry {
	if slot < len(s.index.Entries) {
		return &s.index.Entries[slot]
	}
	return nil
}

func (s *scanner) compareWithIndex(ctx context.Context) error {
	var emptySubmodules []string
	sparse := s.settings.IsTrue("core.sparsecheckout")
	for i := range s.files {
		file, entry := &s.files[i], s.entryOf(i)
		s.newest = max(s.newest, file.stamp.ctime)
		switch {
		case entry == nil || entry.Unsettled:
			s.Dirty = append(s.Dirty, file.Path)
		case file.Mode == entry.Mode && file.ID == entry.ID:
		case file.Mode == 0 && entry.SkipWorktree && sparse:
			s.Absent = append(s.Absent, file.Path)
		case file.Mode == 0 && entry.Mode == git.ModeSubmodule && isEmptyDir(filepath.Join(s.repo.Root, file.Path)):
			emptySubmodules = append(emptySubmodules, file.Path)
		case file.Mode == git.ModeSubmodule && file.stamp.isPartial:
			s.Absent = append(s.Absent, file.Path)
		case entry.SkipWorktree || entry.AssumeUnchanged || file.ID == entry.ID:
			s.Hidden = append(s.Hidden, file.Path)
			s.Dirty = append(s.Dirty, file.Path)
		default:
			s.Dirty = append(s.Dirty, file.Path)
		}
	}
	if emptySubmodules == nil {
		return nil
	}
	declared, err := s.repo.Submodules(ctx)
	for _, submodule := range declared {
		if !submodule.Optional && slices.Contains(emptySubmodules, submodule.Path) {
			s.Absent = append(s.Absent, submodule.Path)
		}
	}
	return err
}

func isEmptyDir(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

func (s *scanner) compareWithHead(ctx context.Context) error {
	switch s.Head.Tree {
	case "":
		for i := range s.index.Entries {
			s.Dirty = append(s.Dirty, s.index.Entries[i].Path)
		}
	case s.index.Tree:
	default:
		staged, err := s.repo.Staged(ctx, s.Head.Commit)
		s.Dirty = append(s.Dirty, git.Paths(staged)...)
		return err
	}
	return nil
}
