package toolchain

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/state/digests"
)

type declared struct {
	digest string
	count  int
}

// Declared digests the files that a job's `toolchain` selects, and counts them.
// They may be ignored, or lie outside the worktree.
func (t *Toolchain) Declared(patterns []string, home string) (sum string, count int) {
	question := strings.Join(patterns, "\x00")
	if files, known := t.lists[question]; known {
		return files.digest, files.count
	}
	list := pattern.Compile(patterns)
	var facts []byte
	for i := range t.Tree.Files {
		if file := &t.Tree.Files[i]; list.Matches(file.Path) {
			facts, count = file.AppendTo(facts), count+1
		}
	}
	if others := t.notInTree(list); len(others) > 0 {
		facts, count = append(facts, t.Memo.Files("toolchain "+question, t.Root, others)...), count+len(others)
	}
	for _, line := range patterns {
		for _, found := range t.outsideMatches(line, home) {
			facts, count = fmt.Appendf(facts, "%q %s\n", filepath.Base(found), t.Outside(found)), count+1
		}
	}
	t.lists[question] = declared{digests.Of(facts), count}
	return t.lists[question].digest, count
}

// notInTree lists the files on disk that a list selects, and that the snapshot does not have.
func (t *Toolchain) notInTree(list pattern.List) (names []string) {
	for _, top := range list.Roots() {
		if t.Root == "" || top != "" && !filepath.IsLocal(top) {
			continue
		}
		_ = fs.WalkDir(os.DirFS(t.Root), path.Clean(top), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || entry.IsDir() && (entry.Name() == ".git" || name != "." && t.checkoutOf(filepath.Join(t.Root, name)) != t.Root):
				return fs.SkipDir // What cannot be listed, no job can list either.
			case !entry.IsDir() && entry.Name() != ".git" && list.Matches(name):
				if _, inTree := t.Tree.Find(name); !inTree {
					names = append(names, name)
				}
			}
			return nil
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// outsideMatches reads a line as a shell's glob, if it leaves the worktree. One that
// begins with a slash is a pattern from the root, unless it matches nothing there.
func (t *Toolchain) outsideMatches(line, home string) (paths []string) {
	for _, each := range pattern.Expand(line) {
		each = strings.TrimSuffix(strings.TrimSuffix(each, "/**"), "/")
		first, rest, _ := strings.Cut(strings.TrimPrefix(each, "/"), "/")
		switch {
		case first == "~":
			paths = append(paths, glob(home, rest)...)
		case first == ".." && t.Root != "":
			dir := filepath.Dir(t.Root)
			for ; strings.HasPrefix(rest, "../"); rest = rest[len("../"):] {
				dir = filepath.Dir(dir)
			}
			paths = append(paths, glob(dir, rest)...)
		case strings.HasPrefix(each, "/") && rest != "" && len(glob(t.Root, each[1:])) == 0 && !strings.ContainsAny(first, "*?["):
			paths = append(paths, glob("/", each[1:])...)
		}
	}
	return paths
}

// OutsidePaths lists the files and folders outside the worktree that a job's `toolchain` names.
func (t *Toolchain) OutsidePaths(patterns []string, home string) (paths []string) {
	for _, line := range patterns {
		paths = append(paths, t.outsideMatches(line, home)...)
	}
	return paths
}
