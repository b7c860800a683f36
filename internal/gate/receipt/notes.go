package receipt

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
)

// notesRef holds the receipt of each commit that was landed.
const notesRef = "refs/notes/discern"

// Attach makes the receipt the note on its commit.
func (r *Receipt) Attach(ctx context.Context, repo *git.Repo) error {
	encoded, err := record.Encode(r.Bare())
	if err != nil {
		return err
	}
	return repo.SetNote(ctx, notesRef, r.Commit, string(encoded))
}

// inNote returns a note's receipts. Notes that were merged or appended to hold several lines.
func inNote(note string) (receipts []Receipt) {
	for line := range strings.Lines(note) {
		if landed, err := record.Decode[Receipt]([]byte(line)); err == nil {
			receipts = append(receipts, landed)
		}
	}
	return receipts
}

// AllowedBetween returns the receipts of the landings in from..to that an
// owner let loosen a standard.
func AllowedBetween(ctx context.Context, repo *git.Repo, from, to git.ID) (allowed []Receipt, err error) {
	commits, err := repo.NotesIn(ctx, notesRef, git.Span{From: from, To: to})
	for _, commit := range commits {
		allowed = append(allowed, inNote(commit.Note)...)
	}
	return slices.DeleteFunc(allowed, func(landed Receipt) bool { return len(landed.AllowLooser) == 0 }), err
}
