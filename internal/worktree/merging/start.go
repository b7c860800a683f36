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
	// Supersedes has, for one of Below, commits in the others' history whose place it has taken, as a squash does.
	// In that merge they count as its ancestors, so what was taken back after them stays out.
	Supersedes map[git.ID][]git.ID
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
	sides, err := s.sides(ctx, repo)
	if err != nil {
		return "", err
	}
	start := sides[0]
	for _, other := range sides[1:] {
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

// sides are Below, with a stand-in for each that supersedes other commits.
func (s Start) sides(ctx context.Context, repo *git.Repo) (sides []git.ID, err error) {
	for _, side := range s.Below {
		if superseded := s.Supersedes[side]; len(superseded) > 0 {
			if side, err = AsCommit(ctx, repo, side, append([]git.ID{side}, superseded...)...); err != nil {
				return nil, err
			}
		}
		sides = append(sides, side)
	}
	return sides, nil
}
