package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree"
)

// A candidate is what the trunk would become.
type candidate struct {
	commit, tree git.ID
	branches     []*branch
	// postponed conflict with another branch of the batch, which may yet be rejected.
	postponed []*branch
}

// build merges branches onto the trunk in order. It rejects those that cannot
// land whatever becomes of the others.
func (l *lander) build(ctx context.Context, repo *git.Repo, branches []*branch) (*candidate, error) {
	described, err := l.project.Objects.Commit(ctx, l.tip)
	if err != nil {
		return nil, err
	}
	c := &candidate{commit: l.tip, tree: described.Tree}
	for _, b := range branches {
		err := l.refuseCarrier(ctx, b)
		if err == nil {
			err = l.add(ctx, repo, c, b)
		}
		switch {
		case err == nil:
			c.branches = append(c.branches, b)
		case result.Is(err, result.Conflict) && c.commit != l.tip:
			c.postponed = append(c.postponed, b)
		case result.Is(err, result.Conflict, result.NoBase, result.ContainsRejected, result.BadSignature):
			l.reject(b, result.AsFailure(err))
		default:
			return nil, err
		}
	}
	return c, nil
}

// refuseCarrier keeps a rejected branch's commits from landing through another.
func (l *lander) refuseCarrier(ctx context.Context, b *branch) error {
	repo := l.project.Repo
	for _, rejected := range l.data.Rejected {
		carries, err := repo.Contains(ctx, b.Commit, rejected.commit)
		if err != nil {
			return err
		}
		if !carries {
			continue
		}
		landed, err := repo.Contains(ctx, l.tip, rejected.commit)
		if err != nil {
			return err
		}
		if !landed {
			return result.Fail(result.ContainsRejected, "it contains %s, which was rejected", rejected.Branch).Next("Land that branch first.")
		}
	}
	return nil
}

// add puts one branch on top of the candidate.
func (l *lander) add(ctx context.Context, repo *git.Repo, c *candidate, b *branch) error {
	base, err := repo.MergeBase(ctx, c.commit, b.Commit)
	switch {
	case err != nil || base == b.Commit:
		return err
	case base == "":
		return worktree.NoSharedHistory(l.fleet, b.Name)
	}
	if err := repo.NeedSignature(ctx, b.Name, b.Commit); err != nil {
		return err
	}
	tree, conflicts, err := repo.TryMerge(ctx, c.commit, b.Commit)
	switch {
	case err != nil:
		return err
	case len(conflicts) > 0:
		return result.Fail(result.Conflict, "%s conflicts with %s in %s", b.Name, l.data.Trunk, text.Names(conflicts)).
			Next("In its worktree, run `git discern update`, resolve the conflicts and commit; then run: git discern accept")
	case l.Squash && tree == c.tree:
		return nil
	}
	settings, err := repo.Settings(ctx)
	if err != nil {
		return err
	}
	commit := git.NewCommit{
		Tree: tree, Parents: []git.ID{c.commit, b.Commit}, Message: fmt.Sprintf("Merge branch '%s' into %s\n", b.Name, l.data.Trunk),
		Sign: settings.IsTrue("commit.gpgsign") && !l.DryRun,
	}
	fastForward := base == c.commit
	if l.Squash {
		messages, err := repo.Messages(ctx, c.commit, b.Commit)
		if err != nil {
			return err
		}
		commit.Parents = []git.ID{c.commit}
		commit.AuthorOf = b.Commit
		commit.Message = squashMessage(b.Name, messages)
		// A branch of one commit is its own squash, and keeps its receipt.
		own, err := repo.RevList(ctx, "--max-count=2", string(c.commit+".."+b.Commit))
		if err != nil {
			return err
		}
		fastForward = fastForward && len(own) == 1
	}
	c.tree = tree
	if fastForward {
		c.commit = b.Commit
		return nil
	}
	c.commit, err = repo.CommitTree(ctx, commit)
	return err
}

// squashMessage keeps every message: the first as it is, the rest below it.
func squashMessage(name string, messages []string) string {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i] = strings.TrimSpace(messages[i])
	}
	if len(messages) == 0 {
		return "Squash branch '" + name + "'\n"
	}
	return strings.Join(messages, "\n\n* ") + "\n"
}

func (c *candidate) names() string {
	names := make([]string, len(c.branches))
	for i, b := range c.branches {
		names[i] = b.Name
	}
	return text.Names(names)
}
