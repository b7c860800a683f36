package merging

import (
	"context"

	"github.com/git-discern/git-discern/internal/git"
)

// A Start is what a branch would hold without some of its commits. The changes from there to its tip are theirs.
// As a rule it is the one commit below them.
type Start struct {
	// Below are the commits that those rest on. Several are merged.
	Below []git.ID
	// Changes are made on top, oldest first. They stand for earlier landings that the history does not show as they are.
	Changes []git.Span
}

// Plain returns the start if it is a commit of the history, and otherwise "".
func (s Start) Plain() git.ID {
	if len(s.Below) != 1 || len(s.Changes) > 0 {
		return ""
	}
	return s.Below[0]
}

// Commit returns the start as one commit, which it writes to repo if it has to. As in a merge base that
// Git makes of several, a conflict stays in it as text, so that two sides which differ there conflict too.
func (s Start) Commit(ctx context.Context, repo *git.Repo) (git.ID, error) {
	start := s.Below[0]
	for _, other := range s.Below[1:] {
		merged, err := Pick{Onto: start, Span: git.Span{To: other}, IsPlain: true}.Apply(ctx, repo)
		if err != nil {
			return "", err
		}
		if start, err = AsCommit(ctx, repo, merged.Tree, start, other); err != nil {
			return "", err
		}
	}
	for _, change := range s.Changes {
		changed, err := Apply(ctx, repo, start, change)
		if err != nil {
			return "", err
		}
		if start, err = AsCommit(ctx, repo, changed.Tree, start); err != nil {
			return "", err
		}
	}
	return start, nil
}
