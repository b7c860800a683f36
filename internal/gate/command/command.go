// Package command reads a project's commands as the shell would, and runs none.
// It follows wrappers, package scripts, shell scripts and Makefiles, to find the
// programs, variables and files that a command names.
//
// It reads every branch, and takes a word for a program wherever it might be
// one. Too many names cost a run; too few would cost the truth.
package command

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Reading is what some commands name.
type Reading struct {
	Programs []Program
	// Variables are sorted, and need not be set.
	Variables []string
	// Scripts are the files of the tree that were followed.
	Scripts []string
	// Recipes are the package scripts and make targets that were followed, and
	// Sought the files that were looked for as a Makefile.
	Recipes []Recipe
	Sought  []string
	// Paths has each argument that could be a path in the worktree, from its root.
	Paths []string
	// Assigned has each value that they give a variable, by its name.
	Assigned map[string][]string
	// Opaque says that the commands also run something that cannot be told.
	Opaque bool
	// GitCalls has the arguments of each call of Git.
	GitCalls [][]string
	// AsksWhatIsStaged says that they go by how the index differs from HEAD, as `git diff --cached` does.
	AsksWhatIsStaged bool
}

// A Recipe is a package script or a make target.
type Recipe struct {
	File, Name string
	// Text is equal for as long as all that defines it is.
	Text string
}

// A Program is one that a command runs, other than a built-in or a POSIX utility.
type Program struct {
	// Name is the last part of the word that names it.
	Name string
	// Path is from the root for a file of the worktree, and otherwise absolute.
	// It is empty if the program is not found.
	Path string
}

// A Reader reads commands that would run in one worktree, or on one commit.
type Reader struct {
	// Root is the worktree that supplies what is not in Tree.
	Root string
	Tree *snapshot.Tree
	// Files reads from Tree.
	Files detect.Files

	parsed    map[string]*syntax.File
	manifests map[string]map[string]string
	found     map[[2]string]string
}

// Read reads commands that run in dir, a path from the root, with env.
func (r *Reader) Read(commands []string, dir string, env proc.Env) *Reading {
	if r.parsed == nil {
		r.parsed, r.manifests, r.found = map[string]*syntax.File{}, map[string]map[string]string{}, map[[2]string]string{}
	}
	start := shell{Reader: r, reading: &Reading{Assigned: map[string][]string{}}, followed: map[string]bool{}, functions: map[string]*syntax.Stmt{}, dir: filepath.Join(r.root(), dir), env: env}
	for _, command := range commands {
		each := start
		each.script(command)
	}
	reading := start.reading
	for _, list := range []*[]string{&reading.Variables, &reading.Scripts, &reading.Paths} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return reading
}

// root stands in for the worktree that a bare repository lacks.
func (r *Reader) root() string { return cmp.Or(r.Root, "/dev/null/worktree") }

// inside returns an absolute path as one from the root, if it lies there.
func (r *Reader) inside(path string) (string, bool) {
	if path == r.root() {
		return ".", true
	}
	return strings.CutPrefix(path, r.root()+"/")
}

// inTree returns the tree's file at an absolute path, through the tree's symlinks.
func (r *Reader) inTree(path string) (string, bool) {
	relative, isInside := r.inside(path)
	if !isInside {
		return "", false
	}
	file, found := r.Tree.Find(r.Tree.Resolve(relative))
	return file.Path, found && file.Mode.IsFile()
}

// lookPath finds a program as the shell would, and returns its absolute path or "".
func (s *shell) lookPath(name string) string {
	if strings.Contains(name, "/") {
		if path := s.absolute(name); s.isFile(path) {
			return path
		}
		return ""
	}
	question := [2]string{name, s.dir + "\x00" + s.env.Get("PATH")}
	path, known := s.found[question]
	if known {
		return path
	}
	for _, dir := range filepath.SplitList(s.env.Get("PATH")) {
		candidate := s.absolute(filepath.Join(dir, name))
		stamp := digests.Stat(candidate)
		if _, tracked := s.inTree(candidate); tracked || stamp.IsFile() && stamp.Mode&0o111 != 0 {
			path = candidate
			break
		}
	}
	s.found[question] = path
	return path
}

func (r *Reader) isFile(path string) bool {
	_, tracked := r.inTree(path)
	return tracked || digests.Stat(path).IsFile()
}

// Head returns the start of a program or script, given as a Program's Path.
func (r *Reader) Head(path string, most int64) []byte {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.root(), path)
	}
	if name, tracked := r.inTree(path); tracked {
		content, _ := r.Files(name)
		return content[:min(int64(len(content)), most)]
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, most))
	return content
}
