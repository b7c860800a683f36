package staging

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Loan says what a copy may have of a worktree's ignored files.
type Loan struct {
	// Disk is a whole scan of the worktree, and Files are its own.
	Disk  *snapshot.Tree
	Files *disk.Files
	// Written has the patterns of what jobs write, and IsMadeAnew knows what they have written before.
	// The copy makes its own of those.
	Written    []pattern.List
	IsMadeAnew func(name string) bool
}

// A lender gives a copy a worktree's ignored files and submodules. It copies what is small, so that no job
// writes to the worktree's own through a link. It links installs, submodules and whatever else is large.
type lender struct {
	Loan
	from, to string
	// links has the paths that lead to the worktree's.
	links map[string]bool
}

func (l lender) choose(disk *snapshot.Tree) (paths []string) {
	submodules := slices.DeleteFunc(disk.Submodules(), func(name string) bool { return disk.Index().Find(name).Mode == 0 })
	for _, entry := range disk.Ignored {
		name := strings.TrimSuffix(entry, "/")
		inSubmodule := slices.ContainsFunc(submodules, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
		// A folder in which all is ignored, as by a .gitignore of its own, is listed entry by entry. It goes as a whole.
		whole, isCache := name, l.isBuildCache(name)
		for dir := path.Dir(name); dir != "." && len(disk.Below(dir+"/")) == 0; dir = path.Dir(dir) {
			whole, isCache = dir, isCache || l.isBuildCache(dir)
		}
		// A folder that holds untracked files, and no staged one, is not in the copy.
		hasFolder := digests.Lstat(filepath.Join(l.to, path.Dir(whole))).IsDir() || path.Base(name) == "node_modules"
		if !inSubmodule && hasFolder && !l.isWritten(entry) && !isCache {
			paths = append(paths, name)
		}
	}
	return append(paths, submodules...)
}

func (l lender) isWritten(entry string) bool {
	name, isDir := strings.CutSuffix(entry, "/")
	if isDir {
		entry += "any"
	} else if l.IsMadeAnew(name) {
		return true
	}
	return slices.ContainsFunc(l.Written, func(list pattern.List) bool { return list.Matches(entry) })
}

// isBuildCache knows what tools judge by its time or tie to its path. The copy keeps its own of those.
func (l lender) isBuildCache(name string) bool {
	has := func(mark string) bool { return digests.Lstat(filepath.Join(l.from, name, mark)).Exists() }
	if has("CMakeCache.txt") || has("build.ninja") {
		return true
	}
	class := l.Files.Classes.Of(name, l.Files.Stamp(name).IsDir())
	isCache := class == wellknown.Cache || class == wellknown.BuildCache
	return isCache || wellknown.IsNote(name)
}

// smallFiles lists what lies at or below a path, or returns false if that is much or is not the user's own.
func (l lender) smallFiles(top string) (names []string, isSmall bool) {
	const mostFiles, mostBytes = 500, 16 << 20
	if _, isSubmodule := l.Disk.Find(top); isSubmodule {
		return nil, false
	}
	var size int64
	isSmall = true
	l.Files.Walk(top, func(name string, isDir bool) bool {
		stamp := l.Files.Stamp(name)
		switch {
		case !isSmall, isDir && l.isWritten(name+"/"), l.isBuildCache(name):
			return false
		case l.Files.Classes.Of(name, isDir) == wellknown.Install, path.Base(name) == ".git":
			isSmall = false
		case !isDir && l.isWritten(name):
			return false
		}
		names, size = append(names, name), size+stamp.Size
		isSmall = isSmall && len(names) <= mostFiles
		isSmall = isSmall && size <= mostBytes
		return isSmall
	})
	return names, isSmall
}

// copyFiles makes them older than any of the index, so that make takes none for up to date.
func (l lender) copyFiles(root *os.Root, names []string) (err error) {
	longAgo := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, name := range names {
		switch stamp := l.Files.Stamp(name); {
		case stamp.IsDir():
			err = root.Mkdir(name, stamp.Perm()|0o700)
		case stamp.IsFile():
			content, unreadable := os.ReadFile(l.Files.Path(name))
			if unreadable != nil {
				continue // No job could read it either.
			}
			err = errors.Join(root.WriteFile(name, content, stamp.Perm()), root.Chtimes(name, longAgo, longAgo))
		default:
			err = l.link(root, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l lender) lend(paths []string) error {
	root, err := os.OpenRoot(l.to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range paths {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o777), root.RemoveAll(name)); err != nil {
			return err
		}
		if names, isSmall := l.smallFiles(name); isSmall {
			err = l.copyFiles(root, names)
		} else {
			err = l.mirror(root, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mirror gives a folder one of its own, full of links. To Git a link is no
// folder, so a pattern such as node_modules/ would not ignore it.
func (l lender) mirror(root *os.Root, name string) error {
	source := filepath.Join(l.from, name)
	if !digests.Lstat(source).IsDir() {
		return l.link(root, name)
	}
	entries, _ := os.ReadDir(source) // What cannot be listed, no job could list either.
	err := root.Mkdir(name, 0o777)
	for _, entry := range entries {
		switch child := name + "/" + entry.Name(); {
		case err != nil:
			return err
		case entry.Name() == ".git" || l.isWritten(child) || entry.IsDir() && l.isWritten(child+"/"):
		case l.Files.Classes.Of(child, entry.IsDir()) == wellknown.Cache: // The copy keeps its own.
		case path.Base(name) == "node_modules" && (entry.Name() == ".bin" || entry.Name()[0] == '@'):
			err = l.mirror(root, child) // Links to the workspace's packages lie one level down there.
		default:
			err = l.link(root, child)
		}
	}
	return err
}

// link leads to the worktree's file. If that is itself a link within the
// worktree, as to a package of a workspace, it leads to the same place in the copy.
func (l lender) link(root *os.Root, name string) error {
	source := filepath.Join(l.from, name)
	if path.Base(name) == ".gitignore" { // Git reads none through a link.
		if rules, err := smallfile.Read(source, smallfile.MaxBytes); err == nil {
			return root.WriteFile(name, rules, 0o666)
		}
	}
	if target, err := os.Readlink(source); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(source), target)
		}
		if inner, isInside := strings.CutPrefix(target+"/", l.from+"/"); isInside {
			source = filepath.Join(l.to, inner)
		}
	}
	l.links[name] = true
	return root.Symlink(source, name)
}

// lendSiblings makes a path such as ../lib lead where it does from the worktree.
func (l lender) lendSiblings() (err error) {
	const mostSiblings = 1000
	from, to, own := filepath.Dir(l.from), filepath.Dir(l.to), filepath.Base(l.to)
	left, _ := os.ReadDir(to)
	for _, entry := range left {
		if entry.Name() != own {
			err = errors.Join(err, os.RemoveAll(filepath.Join(to, entry.Name())))
		}
	}
	siblings, _ := os.ReadDir(from)
	for _, entry := range siblings[:min(len(siblings), mostSiblings)] {
		if name := entry.Name(); name != own && name != ".git" {
			err = errors.Join(err, os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	return err
}
