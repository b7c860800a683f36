package detect

import (
	"bytes"
	"os"
	"path"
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
	pipeline  func() pipeline
	nested    func() []project
	memo      *memo
}

// A memo keeps what has been parsed, by its path.
type memo struct {
	packages  map[string]Package
	makefiles map[string]*makefile
	subs      map[string]Tree
}

// NewTree takes nil for a tree that cannot be listed.
func NewTree(files Files, paths func() []string) Tree {
	if paths == nil {
		paths = func() []string { return nil }
	}
	// A script may name any path, and what lies outside differs from one checkout to the next.
	inside := func(name string) ([]byte, bool) {
		if !filepath.IsLocal(name) {
			return nil, false
		}
		return files(name)
	}
	t := Tree{Files: inside, Paths: sync.OnceValue(paths)}
	t.memo = &memo{map[string]Package{}, map[string]*makefile{}, map[string]Tree{}}
	t.workspace = sync.OnceValue(func() *workspace.Workspace {
		// What cannot be read has no members, and LeftOut then names their manifests.
		found, _ := workspace.Read(workspace.NewFiles(t.Paths(), files))
		return found
	})
	t.pipeline, t.nested = sync.OnceValue(t.readPipeline), sync.OnceValue(t.projects)
	return t
}

// sub is the tree below a folder.
func (t Tree) sub(dir string) Tree {
	if dir = path.Clean(dir); dir == "." {
		return t
	}
	if _, isKnown := t.memo.subs[dir]; !isKnown {
		files := func(name string) ([]byte, bool) { return t.Files(path.Join(dir, name)) }
		t.memo.subs[dir] = NewTree(files, func() (paths []string) {
			for _, name := range t.below(dir + "/") {
				paths = append(paths, name[len(dir)+1:])
			}
			return paths
		})
	}
	return t.memo.subs[dir]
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
		return []string{eachWorkspace}
	}
	globs := make([]string, len(dirs))
	for i, dir := range dirs {
		globs[i] = pattern.Literal(dir)[1:]
	}
	return globs
}
