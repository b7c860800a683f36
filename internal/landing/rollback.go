package landing

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree"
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
			err = worktree.PutBack(ctx, repo, m.Old, m.changes)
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
