package outputs

import (
	"path"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// A view applies the patterns to paths, under the ignore rules of one moment.
type view struct {
	*Set
	Ignorer
	places map[string]place
}

func (s *Set) newView() view { return view{s, s.NewIgnorer(), map[string]place{}} }

// A place is how a folder stands to the patterns.
type place struct {
	matched, ignored bool
	// closed says that no output lies in it.
	closed bool
}

// enter judges a folder. A pattern reaches into an ignored folder only if it
// names it, or `dist/` would take in every dist of node_modules.
func (v view) enter(parent place, dir string) place {
	isNear := func(root string) bool { return paths.Within(dir, root) || paths.Within(root, dir) }
	switch {
	case parent.closed:
		return place{closed: true}
	case parent.matched:
	case !slices.ContainsFunc(v.roots, isNear), v.IsApart(dir):
		return place{closed: true}
	}
	p := place{matched: v.Declares(dir, true), ignored: parent.ignored || v.Ignores(dir, true)}
	isGateway := selects(v.gateways, dir, true)
	switch {
	case v.Excludes(dir, true):
		p.closed = !isGateway
	case !p.ignored, parent.ignored:
	case parent.matched:
		// Nor is an install or a cache an output for lying among tracked files that are.
		p.closed = v.files.Classes.Of(dir, true) != wellknown.Ordinary
	default:
		p.closed = !p.matched && !isGateway
	}
	return p
}

func selects(list pattern.List, path string, isDir bool) bool {
	selected, _ := list.Decide(path, isDir)
	return selected
}

// isDeclared reports whether find would list a path.
func (v view) isDeclared(name string, isDir bool) bool {
	if isDir {
		p := v.placeOf(name)
		return !p.closed && p.matched && p.ignored
	}
	p := v.placeOf(path.Dir(name))
	if p.closed || !v.isSelected(name) {
		return false
	}
	return p.ignored || v.Ignores(name, false)
}

func (v view) isSelected(name string) bool {
	return v.Declares(name, false) || selects(v.notes, name, false)
}

// mayWrite reports whether a restore may make a file. A teammate's result has no say in where it goes.
func (v view) mayWrite(file blobs.File, isShared bool) bool {
	name := string(file.Path)
	if isShared && !wellknown.IsNote(name) {
		return v.isDeclared(name, file.IsFolder())
	}
	// Git records no empty folder.
	return file.IsFolder() || v.Ignores(name, false)
}

func (v view) placeOf(dir string) place {
	p, known := v.places[dir]
	if !known && dir != "." {
		p = v.enter(v.placeOf(path.Dir(dir)), dir)
		v.places[dir] = p
	}
	return p
}
