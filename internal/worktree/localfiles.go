package worktree

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// maxLocalBytes is the most that the local files of one worktree may add to the repository.
const maxLocalBytes = 50 << 20

// A localFile is an ignored file to be saved. Its path is from the root of its checkout.
type localFile struct {
	local.File
	// isDoubtful says that it may or may not be work. It is saved if there is
	// room, and never keeps the worktree.
	isDoubtful bool
}

func (f localFile) mode() git.Mode {
	switch {
	case f.Stamp.IsLink():
		return git.ModeSymlink
	case f.Stamp.IsExecutable():
		return git.ModeExecutable
	}
	return git.ModeFile
}

// findLocalFiles lists the ignored files of repo's worktree that may be work, and
// that home has no copy of.
func findLocalFiles(repo *git.Repo, ignored *local.Files, home string) []localFile {
	found := map[string]localFile{}
	copied := readReadiness(repo.Admin).Copied
	// A copy that was edited counts even among an editor's files, as .vscode/settings.json is.
	for path := range copied {
		stamp := digests.Lstat(filepath.Join(repo.Root, path))
		if (stamp.IsFile() || stamp.IsLink()) && !ignored.IsMade(path) {
			found[path] = localFile{local.File{Path: path, Stamp: stamp}, true}
		}
	}
	sure, doubtful := ignored.Work()
	for i, file := range slices.Concat(sure, doubtful) {
		// Git stores no file of this name, and it only says where a repository is.
		if filepath.Base(file.Path) != ".git" {
			found[file.Path] = localFile{file, i >= len(sure)}
		}
	}
	maps.DeleteFunc(found, func(path string, file localFile) bool {
		original := filepath.Join(home, path)
		stamp := digests.Lstat(original)
		if home == "" || !stamp.Exists() {
			return false
		}
		return copied[path] == file.Stamp.Ctime ||
			stamp.Size == file.Stamp.Size && sameContent(original, filepath.Join(repo.Root, path))
	})
	return slices.SortedFunc(maps.Values(found), func(a, b localFile) int { return strings.Compare(a.Path, b.Path) })
}

// fitLocalFiles leaves out the doubtful files that there is no room for, a whole
// top-level folder at a time and the largest first. It names what it left out.
func (c *checkout) fitLocalFiles() (leftOut []string) {
	top := func(each *checkout, file localFile) string {
		name, _, _ := strings.Cut(file.Path, "/")
		path, _ := filepath.Rel(c.repo.Root, filepath.Join(each.repo.Root, name))
		return path
	}
	var total int64
	sizes := map[string]int64{}
	for each := range c.all() {
		for _, file := range each.locals {
			if total += file.Stamp.Size; file.isDoubtful {
				sizes[top(each, file)] += file.Stamp.Size
			}
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) }) {
		if total > maxLocalBytes {
			leftOut, total = append(leftOut, name), total-sizes[name]
		}
	}
	for each := range c.all() {
		each.locals = slices.DeleteFunc(each.locals, func(file localFile) bool { return file.isDoubtful && slices.Contains(leftOut, top(each, file)) })
	}
	return leftOut
}

// takeBelow removes from c the local files in a folder, and returns them with paths from there.
func (c *checkout) takeBelow(dir string) (taken []localFile) {
	c.locals = slices.DeleteFunc(c.locals, func(file localFile) (isBelow bool) {
		if file.Path, isBelow = strings.CutPrefix(file.Path, dir+"/"); isBelow {
			taken = append(taken, file)
		}
		return isBelow
	})
	return taken
}
