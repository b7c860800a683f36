package detect

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// Files gives the content of a path from a project's root. A directory is
// found, with no content.
type Files func(path string) (content []byte, found bool)

// OnDisk reads the project at root.
func OnDisk(root string) Files {
	return func(path string) ([]byte, bool) {
		path = filepath.Join(root, path)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return nil, err == nil
		}
		content, err := smallfile.Read(path, smallfile.MaxBytes)
		return content, err == nil
	}
}

func (f Files) has(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, found := f(path)
		return found
	})
}

func (f Files) mention(word string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := f(path)
		return bytes.Contains(content, []byte(word))
	})
}

// text is a file's content, whatever editor saved it.
func (f Files) text(path string) string {
	content, _ := f(path)
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}

// A Tree is a worktree or a commit. Most projects are known by the files at
// their root, so its list of paths is made only if it is needed.
type Tree struct {
	Files
	// Paths is sorted, and leaves out what Git ignores.
	Paths func() []string

	workspace func() *workspace.Workspace
}

// NewTree takes nil for a tree that cannot be listed.
func NewTree(files Files, paths func() []string) Tree {
	if paths == nil {
		paths = func() []string { return nil }
	}
	t := Tree{Files: files, Paths: sync.OnceValue(paths)}
	t.workspace = sync.OnceValue(func() *workspace.Workspace {
		// What cannot be read has no members, and LeftOut then names their manifests.
		found, _ := workspace.Read(workspace.NewFiles(t.Paths(), files))
		return found
	})
	return t
}

// members lists the packages of one kind of workspace. isAll says that there is no other kind.
func (t Tree) members(kind workspace.Kind) (dirs []string, isAll bool) {
	w := t.workspace()
	if w == nil {
		return nil, false
	}
	dirs = slices.DeleteFunc(w.Dirs(), func(dir string) bool { return !w.Is(dir, kind) })
	return dirs, len(dirs) == len(w.Members)
}

// below lists the paths that begin with prefix.
func (t Tree) below(prefix string) []string {
	paths := t.Paths()
	first, _ := slices.BinarySearch(paths, prefix)
	end := first
	for end < len(paths) && strings.HasPrefix(paths[end], prefix) {
		end++
	}
	return paths[first:end]
}

// eachOf is the value of `each` for some folders.
func eachOf(dirs []string, isAll bool) []string {
	if isAll {
		return []string{"workspace"}
	}
	globs := make([]string, len(dirs))
	for i, dir := range dirs {
		globs[i] = pattern.Literal(dir)[1:]
	}
	return globs
}
