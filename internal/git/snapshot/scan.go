package snapshot

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
)

// A scanner builds one Tree.
type scanner struct {
	*Tree
	earlier  *Tree
	settings git.Settings
	// known are the listings of earlier scans.
	known []uint64
	// files has one slot for each index entry, then the untracked. The mode of
	// one that is not on disk is zero.
	files []File
	// attributes is the text of every file that sets some, once it has been read.
	attributes []byte
	// isSameIndex says that the index stages what it did in the earlier scan.
	isSameIndex bool
	// addingIgnored is held while a submodule adds to Ignored.
	addingIgnored sync.Mutex
}

func scan(ctx context.Context, repo *git.Repo, head func() (git.Head, error), earlier *Tree) (*Tree, error) {
	s := &scanner{Tree: &Tree{repo: repo, options: earlier.options, takenAt: time.Now(), headLog: repo.ReadHeadLog(ctx)}, earlier: earlier}
	// The walk needs the settings only for a file that is not tracked, and that no .gitignore decides.
	settings := parallel.Start(func() (git.Settings, error) { return repo.Settings(ctx) })
	err := parallel.All(
		func() (err error) {
			s.Head, err = head()
			return err
		},
		func() error { return s.readIndex(ctx) },
		func() error {
			s.known = s.earlierListings()
			return nil
		},
	)
	if err == nil {
		err = s.walk(ctx, func() git.Settings { listed, _ := settings(); return listed })
	}
	var unread error
	if s.settings, unread = settings(); cmp.Or(unread, err) != nil {
		return nil, cmp.Or(unread, err)
	}
	for _, step := range []func(context.Context) error{s.identify, s.checkFilters, s.findLFSPointers, s.compareWithIndex, s.compareWithHead} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	s.Files = slices.DeleteFunc(s.files, func(f File) bool { return f.Mode == 0 })
	if len(s.files) > len(s.index.Entries) {
		slices.SortStableFunc(s.Files, byPath)
	}
	if len(s.Dirty) > 0 { // A path in conflict has several index entries.
		s.Files = slices.CompactFunc(s.Files, func(a, b File) bool { return a.Path == b.Path })
	}
	for _, paths := range []*[]string{&s.Dirty, &s.Absent, &s.Filtered, &s.Ignored} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	s.readLinks()
	s.findSubmodules()
	return s.Tree, nil
}

func (s *scanner) readIndex(ctx context.Context) (err error) {
	s.indexStamp = stampAt(s.repo.IndexPath())
	if s.earlier.repo == nil {
		s.index, err = s.repo.ReadIndex(ctx)
	} else {
		s.index, s.isSameIndex, err = s.earlier.IndexNow(ctx)
	}
	return err
}

func (s *scanner) walk(ctx context.Context, settings func() git.Settings) error {
	w := &walker{focus: s.options.Focus, repo: s.repo, entries: s.index.Entries, tracked: make([]File, len(s.index.Entries))}
	w.precomposes = runtime.GOOS == "darwin" && settings().IsTrue("core.precomposeunicode")
	w.index = indexFacts{s.index.Entries, s.index.Written.UnixNano(), git.RawID(s.repo.Format.NewBlobHash(0).Sum(nil))}
	s.outerRules = newIgnoreRules(ctx, s.repo, settings)
	w.listings = newListings(s.repo.Root, s.takenAt, s.known)
	err := w.walk(s.outerRules)
	s.keepListings(w.listings)
	s.files, s.Ignored, s.folders = w.tracked, w.ignored, w.folders
	s.files = append(s.files, w.untracked...)
	return err
}

func (s *scanner) readLinks() {
	for i := range s.Files {
		if file := &s.Files[i]; file.Mode == git.ModeSymlink {
			target, _ := os.Readlink(filepath.Join(s.repo.Root, file.Path))
			s.Links = append(s.Links, Link{file.Path, target})
		}
	}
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
		case file.Mode == git.ModeSubmodule && file.isPartial:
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
		if s.staged = s.earlier.staged; s.staged == nil || !s.isSameIndex || s.Head != s.earlier.Head {
			changes, err := s.repo.Staged(ctx, s.Head.Commit)
			if err != nil {
				return err
			}
			s.staged = git.Paths(changes)
		}
		s.Dirty = append(s.Dirty, s.staged...)
	}
	return nil
}
