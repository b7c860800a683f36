package landing

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/record"
)

// giveUp rolls back a move that failed before the ref had moved, and returns the cause.
func (t *trunk) giveUp(ctx context.Context, m *move, cause error) error {
	failure := result.AsFailure(cause)
	if err := t.rollBack(ctx, m); err != nil {
		failure.Message += "\nNothing has landed, but the trunk's checkout could not be put back: " +
			result.AsFailure(err).Message
		return failure.Next("Mend that, then run the command again. It puts the files back first.")
	}
	return failure
}

// rollBack takes out of the trunk's checkouts what a move has written there, and forgets the move.
// If it fails, the intent stays for another try. That never lands anything.
func (t *trunk) rollBack(ctx context.Context, m *move) (err error) {
	if t.intent.Previous == m.Old {
		t.intent.Previous = ""
	}
	if t.intent.Batch == m.Old {
		t.intent.Batch = ""
	}
	if m.changes == nil {
		if m.changes, err = t.project.Repo.Diff(ctx, m.Old, m.New); err != nil {
			return err
		}
	}
	for _, w := range t.fleet.On(m.trunk) {
		repo, err := t.fleet.Open(ctx, w)
		if err == nil {
			err = putBack(ctx, repo, m)
		}
		if err != nil {
			return err
		}
	}
	if t.intent.Move = nil; len(t.intent.Landed) > 0 {
		return t.saveIntent()
	}
	return record.Remove(t.intentPath())
}

// putBack leaves alone any file that holds something of its own, which a user may have written since.
func putBack(ctx context.Context, repo *git.Repo, m *move) error {
	tree, err := snapshot.Scan(ctx, repo)
	if err != nil {
		return err
	}
	staged, err := repo.Staged(ctx, m.Old)
	if err != nil {
		return err
	}
	stagedAs := map[string]git.Change{}
	for _, change := range staged {
		stagedAs[change.Path] = change
	}
	var toUnstage, toRemove, toRestore []string
	for _, change := range m.changes {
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
