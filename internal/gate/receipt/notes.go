package receipt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/record"
)

// notesRef holds the receipt of each commit that was landed.
const notesRef = "refs/notes/discern"

// Attach makes the receipt the note on its commit. Notes get pushed, so the
// digests of this machine's variables and files stay out of it.
func (r *Receipt) Attach(ctx context.Context, repo *git.Repo) error {
	public := *r
	public.Jobs = slices.Clone(r.Jobs)
	for i := range public.Jobs {
		public.Jobs[i].Context, public.Jobs[i].Local = nil, local.Seen{}
		public.Jobs[i].Outputs, public.Jobs[i].OutputsRoot = "", ""
	}
	encoded, err := record.Encode(public)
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

// WhereTheTrunkStood returns base, unless that only came into the trunk within a
// landing or a merge, and so met no gate. Then it returns the last commit in the
// history of base at which the trunk did stand, or "" if none is at hand. Where
// tip lacks base, it goes by upstream, which may be "".
func WhereTheTrunkStood(ctx context.Context, repo *git.Repo, base, tip, upstream git.ID) (git.ID, error) {
	commits, err := repo.NotesAfter(ctx, notesRef, git.Span{From: base, To: tip})
	if err == nil && len(commits) == 0 && upstream != "" && upstream != tip {
		return WhereTheTrunkStood(ctx, repo, base, upstream, "")
	}
	if err != nil || len(commits) == 0 {
		return base, err
	}
	// Step back through the trunk's values, to the last that does not build on base. Children come first.
	for _, commit := range commits {
		if commit.Commit == tip {
			tip = cmp.Or(baseOfLanding(tip, commit.Note), commit.Parents[0])
		}
	}
	if tip == base {
		return base, nil
	}
	// A `git pull` in another clone makes second parents of commits that did land.
	if note, err := repo.Note(ctx, notesRef, base); err != nil || baseOfLanding(base, note) != "" {
		return base, err
	}
	if tip, err = repo.Resolve(ctx, string(tip)); err != nil || tip == "" {
		return "", err // A shallow clone may lack it.
	}
	earlier, err := repo.MergeBase(ctx, tip, base)
	if err != nil || earlier == "" || earlier == base {
		return "", err
	}
	return WhereTheTrunkStood(ctx, repo, earlier, tip, "")
}

// baseOfLanding is where the trunk stood before a commit landed, or "" if its note tells of no landing.
func baseOfLanding(commit git.ID, note string) git.ID {
	for _, landed := range inNote(note) {
		if landed.Commit == commit && landed.Base != "" && landed.Base != commit {
			return landed.Base
		}
	}
	return ""
}
