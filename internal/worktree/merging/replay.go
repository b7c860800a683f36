package merging

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/git"
)

// A Replay puts a branch's commits in one line on top of another commit.
type Replay struct {
	// Onto is where the line begins, and OntoTree is that commit's tree.
	Onto, OntoTree git.ID
	// Commits are those of Branch that are to be replayed, parents first. Head is its tip.
	Branch  string
	Head    git.ID
	Commits []git.LogEntry
	// Tree is the clean merge of the branch, in which the line ends.
	Tree git.ID
	Sign bool
}

// Run returns the line's last commit. It cannot conflict: where a commit does,
// the branch has resolved that later, and the file is taken from there.
func (r Replay) Run(ctx context.Context, repo *git.Repo) (_ git.ID, err error) {
	tip, tree := r.Onto, r.OntoTree
	for _, commit := range r.Commits {
		switch {
		case len(commit.Parents) != 1:
		case commit.Parents[0] == tip:
			tip, tree = commit.Commit, commit.Tree
		default:
			if tree, err = r.pick(ctx, repo, tip, commit); err != nil {
				return "", err
			}
			if tip, err = repo.CopyCommit(ctx, commit.Commit, tree, tip, r.Sign); err != nil {
				return "", err
			}
		}
	}
	if tree == r.Tree {
		return tip, nil
	}
	message := fmt.Sprintf("Keep the other changes of '%s'\n\n", r.Branch) +
		"No replayed commit has them: they were made within a merge, or go back to an earlier landing.\n"
	return repo.CommitTree(ctx, git.NewCommit{
		Tree: r.Tree, Parents: []git.ID{tip}, Message: message, AuthorOf: r.Head, Sign: r.Sign,
	})
}

func (r Replay) pick(ctx context.Context, repo *git.Repo, onto git.ID, commit git.LogEntry) (tree git.ID, err error) {
	picked, err := Apply(ctx, repo, onto, git.Span{From: commit.Parents[0], To: commit.Commit})
	if err != nil || len(picked.Conflicts) == 0 {
		return picked.Tree, err
	}
	changes, err := repo.Diff(ctx, picked.Tree, r.Tree)
	if err != nil {
		return "", err
	}
	var resolved []git.TreeEntry
	for _, change := range changes {
		if slices.Contains(picked.Conflicts, change.Path) {
			resolved = append(resolved, git.TreeEntry{Path: change.Path, Mode: change.NewMode, ID: change.NewID})
		}
	}
	return treeWith(ctx, repo, picked.Tree, resolved)
}
