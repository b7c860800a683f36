package git

import (
	"context"
	"slices"
	"strings"
)

// Note returns the note on commit in a notes ref, or "".
func (r *Repo) Note(ctx context.Context, notesRef string, commit ID) (string, error) {
	out, err := r.read(ctx, "notes", "--ref", notesRef, "show", string(commit))
	if saidNo(err) {
		return "", nil
	}
	return out, err
}

// SetNote attaches text to commit, in place of any earlier note.
func (r *Repo) SetNote(ctx context.Context, notesRef string, commit ID, text string) error {
	_, err := orAsStandIn(r.runChange)(context.WithoutCancel(ctx), call{
		args:  []string{"notes", "--ref", notesRef, "add", "--force", "--file=-", string(commit)},
		stdin: strings.NewReader(text),
	})
	return err
}

// A Noted is a commit and its note, which may be empty.
type Noted struct {
	Commit  ID
	Parents []ID
	Note    string
}

// NotesIn lists the commits of a span with their notes.
func (r *Repo) NotesIn(ctx context.Context, notesRef string, span Span) (commits []Noted, err error) {
	const fields = 3
	args := []string{"--notes=" + notesRef, "--format=%H%x00%P%x00%N", string(span.From + ".." + span.To), "--"}
	records, err := r.readRecords(ctx, slices.Concat(plainLog, args)...)
	for ; len(records) >= fields; records = records[fields:] {
		commits = append(commits, Noted{Commit: ID(records[0]), Parents: idsIn(records[1]), Note: records[2]})
	}
	return commits, err
}
