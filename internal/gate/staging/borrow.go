package staging

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A lender links a worktree's ignored files and submodules into a copy.
type lender struct {
	from, to string
	// written has the patterns of what jobs write, of which the copy makes its own.
	written []pattern.List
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
	if strings.HasSuffix(entry, "/") {
		entry += "any"
	}
	return slices.ContainsFunc(l.written, func(list pattern.List) bool { return list.Matches(entry) })
}

// isBuildCache knows what tools judge by its time or tie to its path. Were the
// copy to write there, the worktree's next build would pass for fresh when it is not.
func (l lender) isBuildCache(name string) bool {
	has := func(mark string) bool { return digests.Lstat(filepath.Join(l.from, name, mark)).Exists() }
	return path.Base(name) == "__pycache__" || slices.Contains([]string{".o", ".tsbuildinfo"}, path.Ext(name)) ||
		has("CMakeCache.txt") || has("build.ninja") || has("CACHEDIR.TAG") && !has("pyvenv.cfg") && path.Base(name) != "node_modules"
}

func (l lender) lend(paths []string) error {
	root, err := os.OpenRoot(l.to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range paths {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o777), root.RemoveAll(name), l.mirror(root, name)); err != nil {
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
