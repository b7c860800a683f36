package outputs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An entry is something on disk. Only a folder that is empty is one.
type entry struct {
	path  string
	stamp digests.Stamp
}

// found is what the patterns select on disk.
type found struct {
	// ignored is sorted.
	ignored []entry
	// visible has what Git does not ignore, and detours the symlinks that stand in place of a folder.
	visible []entry
	detours []string
	// hasTracked takes the place of visible where such files are expected.
	hasTracked bool
	// aside has what a killed restore left unfinished.
	aside []entry
}

type finder struct {
	view
	found
	// mayHold says whether a folder that is not ignored is worth listing.
	mayHold func(dir string) bool
}

var errTooMany = errors.New("they are past the limit of 50,000 files")

// find follows no symlink.
func (s *Set) find() (found, error) { return s.findIn(func(string) bool { return true }) }

// findAmong lists only the folders that lead to the ignored entries of a snapshot.
func (s *Set) findAmong(ignored []string) (found, error) {
	return s.findIn(func(dir string) bool {
		at, _ := slices.BinarySearch(ignored, dir+"/")
		return at < len(ignored) && strings.HasPrefix(ignored[at], dir+"/")
	})
}

func (s *Set) findIn(mayHold func(dir string) bool) (found, error) {
	f := finder{view: s.newView(), mayHold: mayHold}
	err := f.list("", place{})
	slices.SortFunc(f.ignored, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return f.found, err
}

func (f *finder) list(dir string, here place) error {
	entries, err := f.readDir(dir, here)
	isGit := func(each fs.DirEntry) bool { return each.Name() == ".git" }
	switch {
	case errors.Is(err, fs.ErrNotExist), err != nil && !here.matched:
		return nil // Git, too, passes over a folder that it cannot list.
	case err != nil:
		return err
	case len(f.ignored) > blobs.MaxFiles:
		return errTooMany
	case dir != "" && slices.ContainsFunc(entries, isGit):
		if here.matched { // Another repository is nothing to capture or remove.
			f.add(entry{dir + "/.git", digests.Stamp{}}, here.ignored)
		}
		return nil
	case len(entries) == 0 && here.matched && here.ignored:
		f.add(entry{dir, digests.Lstat(f.absolute(dir))}, true)
	}
	for _, each := range slices.DeleteFunc(entries, isGit) {
		name := path.Join(dir, each.Name())
		if !each.IsDir() {
			f.visit(name, each.Type(), here)
		} else if below := f.enter(here, name); !below.closed && (below.ignored || f.mayHold(name)) {
			if err := f.list(name, below); err != nil {
				return err
			}
		}
	}
	return nil
}

// readDir goes straight to the roots from a folder above them, which may hold every package.
func (f *finder) readDir(dir string, here place) (entries []fs.DirEntry, err error) {
	if here.matched || slices.ContainsFunc(f.roots, func(root string) bool { return paths.Within(dir, root) }) {
		return os.ReadDir(f.absolute(dir))
	}
	names := []string{".git", f.asideName}
	for _, root := range f.roots {
		if paths.Within(root, dir) {
			name, _, _ := strings.Cut(strings.TrimPrefix(root[len(dir):], "/"), "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if info, err := os.Lstat(f.absolute(path.Join(dir, name))); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries, nil
}

func (f *finder) visit(name string, kind fs.FileMode, here place) {
	if base := path.Base(name); strings.HasPrefix(base, adminstate.ProbePrefix) {
		if base == f.asideName {
			f.aside = append(f.aside, entry{name, digests.Lstat(f.absolute(name))})
		}
		return
	}
	isMatched := here.matched || selects(f.patterns, name, false)
	isDetour := !isMatched && kind == fs.ModeSymlink && (selects(f.patterns, name, true) || selects(f.gateways, name, true)) &&
		digests.Stat(f.absolute(name)).IsDir() && (!f.MayBeTracked || f.Ignores(name, false))
	if isDetour {
		f.detours = append(f.detours, name)
	} else if isMatched || selects(f.notes, name, false) {
		if isIgnored := here.ignored || f.Ignores(name, false); isMatched && !isIgnored && f.MayBeTracked {
			f.hasTracked = true
		} else if isIgnored || isMatched {
			f.add(entry{name, digests.Lstat(f.absolute(name))}, isIgnored)
		}
	}
}

func (f *finder) add(e entry, isIgnored bool) {
	switch {
	case strings.Contains(e.path, f.asideName):
		f.aside = append(f.aside, e)
	case isIgnored:
		f.ignored = append(f.ignored, e)
	default:
		f.visible = append(f.visible, e)
	}
}

var litter = sync.OnceValue(func() pattern.List {
	return pattern.Compile([]string{".DS_Store", "Thumbs.db", "__pycache__/", ".*.sw[op]"})
})

// isLitter knows what appears unasked, and is in nobody's way.
func (s *Set) isLitter(path string) bool {
	return litter().Matches(path) || s.isNote(path)
}

func (s *Set) isNote(path string) bool {
	return selects(s.notes, path, false) && !s.patterns.Matches(path)
}
