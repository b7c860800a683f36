package outputs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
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
}

type finder struct {
	view
	found
}

var errTooMany = errors.New("they are past the limit of 50,000 files")

// find follows no symlink.
func (s *Set) find() (found, error) {
	f := finder{view: s.newView()}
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
		} else if below := f.enter(here, name); !below.closed {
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
	names := []string{".git"}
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
	if strings.HasPrefix(path.Base(name), adminstate.ProbePrefix) {
		return
	}
	isMatched := f.Declares(name, false)
	if !isMatched && kind == fs.ModeSymlink {
		if f.isDetour(name) {
			f.detours = append(f.detours, name)
		}
		return
	}
	if !f.isSelected(name) {
		return
	}
	switch isIgnored := here.ignored || f.Ignores(name, false); {
	case isIgnored:
		f.add(entry{name, digests.Lstat(f.absolute(name))}, true)
	case isMatched && f.MayBeTracked:
		f.hasTracked = true
	case isMatched:
		f.add(entry{name, digests.Lstat(f.absolute(name))}, false)
	}
}

// isDetour reports whether a symlink stands where a folder of outputs should be.
func (f *finder) isDetour(name string) bool {
	if !selects(f.patterns, name, true) && !selects(f.gateways, name, true) {
		return false
	}
	if f.MayBeTracked && !f.Ignores(name, false) {
		return false
	}
	return digests.Stat(f.absolute(name)).IsDir()
}

func (f *finder) add(e entry, isIgnored bool) {
	if isIgnored {
		f.ignored = append(f.ignored, e)
	} else {
		f.visible = append(f.visible, e)
	}
}
