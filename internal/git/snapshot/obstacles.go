package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
)

// Obstacles lists what applying changes to the worktree would overwrite: edits,
// untracked files and ignored ones, which Git itself overwrites without a word.
func (t *Tree) Obstacles(changes []git.Change) []string {
	// Where the disk folds case, the readme that goes is also found under the name README.
	spell := func(path string) string { return path }
	if foldsCase(t.repo.Root) {
		spell = strings.ToLower
	}
	going := map[string]bool{}
	for _, change := range changes {
		if change.OldMode != 0 {
			going[spell(change.Path)] = true
		}
	}
	removed := func(path string) bool { return going[spell(path)] }
	var obstacles []string
	for _, change := range changes {
		switch {
		case change.OldMode == git.ModeSubmodule && (change.NewMode == git.ModeSubmodule || change.NewMode == 0):
			// Git leaves a submodule's files alone.
		case t.IsDirty(change.Path):
			obstacles = append(obstacles, change.Path)
		case change.NewMode != 0 && (change.OldMode == 0 || change.OldMode == git.ModeSubmodule):
			obstacles = append(obstacles, t.inPlaceOf(change, removed)...)
		}
	}
	slices.Sort(obstacles)
	return slices.Compact(obstacles)
}

// inPlaceOf lists what lies where a new file is to go, or where its folders are.
func (t *Tree) inPlaceOf(change git.Change, removed func(path string) bool) (found []string) {
	path, root := change.Path, t.repo.Root
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		parent := path[:i]
		info, err := os.Lstat(filepath.Join(root, parent))
		switch {
		case err == nil && info.IsDir():
		case err != nil || removed(parent):
			return nil
		default:
			return []string{parent}
		}
	}
	_ = filepath.WalkDir(filepath.Join(root, path), func(name string, entry fs.DirEntry, err error) error {
		name = name[len(root)+1:]
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			// What cannot be looked into may hold anything.
			found = append(found, name)
			return fs.SkipAll
		case entry.IsDir() && change.NewMode == git.ModeSubmodule:
			return fs.SkipAll
		case !entry.IsDir() && !removed(name):
			found = append(found, name)
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// Holds reports whether the disk already has what a change would put there.
func (t *Tree) Holds(change git.Change) bool {
	file, found := t.Find(change.Path)
	if !found {
		return change.NewMode == 0
	}
	return file.Mode == change.NewMode && file.ID == change.NewID.Raw()
}
