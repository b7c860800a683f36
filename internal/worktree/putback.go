package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
)

// PutBack takes out of a checkout of old what Git has written of some changes before it failed.
// It leaves alone any file that holds something of its own, which a user may have written since.
func PutBack(ctx context.Context, repo *git.Repo, old git.ID, changes []git.Change) error {
	tree, err := snapshot.Scan(ctx, repo)
	if err != nil {
		return err
	}
	staged, err := repo.Staged(ctx, old)
	if err != nil {
		return err
	}
	stagedAs := map[string]git.Change{}
	for _, change := range staged {
		stagedAs[change.Path] = change
	}
	var toUnstage, toRemove, toRestore []string
	for _, change := range changes {
		if stagedAs[change.Path] == change {
			toUnstage = append(toUnstage, change.Path)
		}
		switch isNew := change.OldMode == 0; {
		case !isNew && !tree.IsDirty(change.Path):
		case change.OldMode == git.ModeSubmodule && change.NewMode == git.ModeSubmodule:
		case !tree.Holds(change) && !isPartOf(ctx, repo, change):
		case isNew:
			toRemove = append(toRemove, change.Path)
		default:
			toRestore = append(toRestore, change.Path)
		}
	}
	for _, path := range toRemove {
		// A folder goes only if that leaves it empty, as it does with Git.
		for path != "." && os.Remove(filepath.Join(repo.Root, path)) == nil {
			path = filepath.Dir(path)
		}
	}
	if err := repo.Unstage(ctx, toUnstage); err != nil {
		return err
	}
	return repo.RestoreFiles(ctx, toRestore)
}

// isPartOf recognises what Git leaves when it is stopped at a file, as by a full
// disk. Such a file is gone, or holds nothing that its new version lacks.
func isPartOf(ctx context.Context, repo *git.Repo, change git.Change) bool {
	path := filepath.Join(repo.Root, change.Path)
	info, err := os.Lstat(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if !change.NewMode.IsFile() || !info.Mode().IsRegular() {
		return false
	}
	start, err := os.ReadFile(path)
	if err != nil || len(start) == 0 {
		return err == nil
	}
	var whole bytes.Buffer
	return repo.Smudge(ctx, change.Path, change.NewID, &whole) == nil && bytes.HasPrefix(whole.Bytes(), start)
}
