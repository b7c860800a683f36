package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// A piece is one task's commits, on their way into a candidate.
type piece struct {
	journal.Entry
	// absorbed are those of its commits whose changes the candidate has already.
	absorbed []git.ID
	// message is the owner's wording, if there is one.
	message string
	// landed says that the trunk took its changes earlier.
	landed bool

	// tree is its clean merge with the candidate.
	tree git.ID
	// follows says that it contains the candidate, so no merge is needed.
	follows bool
	sign    bool
}

// join adds a piece to the candidate. Every strategy ends in the same tree, and
// they differ only in the commits that lead there.
func (m builder) join(ctx context.Context, c *candidate, p piece) error {
	repo := m.repo
	base, err := repo.MergeBase(ctx, c.commit, p.Head)
	switch {
	case err != nil || base == p.Head:
		return err
	case base == "":
		return m.trunk.fleet.NoSharedHistory(p.Branch)
	}
	if err := repo.NeedSignature(ctx, p.Branch, p.Head); err != nil {
		return err
	}
	merged, err := merging.Merge(ctx, repo, c.commit, p.Head, p.absorbed)
	switch isEmpty := merged.Tree == c.tree; {
	case err != nil:
		return err
	case p.landed && (isEmpty || len(merged.Conflicts) > 0):
		return nil
	case len(merged.Conflicts) > 0:
		return result.Fail(result.Conflict, "%s conflicts with %s in %s", p.Branch, m.trunk.name(), text.Names(merged.Conflicts))
	case isEmpty && m.strategy == config.Squash:
		return nil
	}
	if p.sign, err = m.trunk.signs(ctx); err != nil {
		return err
	}
	p.tree, p.follows, p.Previous = merged.Tree, base == c.commit && !merged.Grafted, c.commit
	switch m.strategy {
	case config.Squash:
		p.Commit, err = p.squash(ctx, repo)
	case config.Rebase:
		p.Commit, err = p.rebase(ctx, repo, c.tree)
	default:
		p.Commit, err = p.merge(ctx, repo, m.trunk.name())
	}
	if err == nil && p.Commit != c.commit {
		c.commit, c.tree, c.steps = p.Commit, p.tree, append(c.steps, p.Entry)
	}
	return err
}

func (p piece) merge(ctx context.Context, repo *git.Repo, trunk string) (git.ID, error) {
	// A message needs a commit to stand in.
	if p.follows && p.message == "" {
		return p.Head, nil
	}
	message := cmp.Or(p.message, fmt.Sprintf("Merge branch '%s' into %s", p.Branch, trunk))
	return repo.CommitTree(ctx, git.NewCommit{Tree: p.tree, Parents: []git.ID{p.Previous, p.Head}, Message: message + "\n", Sign: p.sign})
}

func (p piece) squash(ctx context.Context, repo *git.Repo) (git.ID, error) {
	own, err := p.ownCommits(ctx, repo)
	if err != nil {
		return "", err
	}
	// A branch of one commit is its own squash, and keeps its receipt.
	if p.follows && p.message == "" && len(own) == 1 && slices.Equal(own[0].Parents, []git.ID{p.Previous}) {
		return p.Head, nil
	}
	message := cmp.Or(p.message, squashMessage(p.Branch, own))
	return repo.CommitTree(ctx, git.NewCommit{Tree: p.tree, Parents: []git.ID{p.Previous}, Message: message + "\n", AuthorOf: p.Head, Sign: p.sign})
}

// squashMessage keeps every message but those of merges: the first as it is, the rest below it.
func squashMessage(branch string, commits []git.LogEntry) string {
	var messages []string
	for _, commit := range commits {
		if len(commit.Parents) < 2 {
			messages = append(messages, strings.TrimSpace(commit.Message))
		}
	}
	return cmp.Or(strings.Join(messages, "\n\n* "), "Squash branch '"+branch+"'")
}

func (p piece) rebase(ctx context.Context, repo *git.Repo, ontoTree git.ID) (git.ID, error) {
	own, err := p.ownCommits(ctx, repo)
	if err != nil || len(own) == 0 {
		return p.Previous, err
	}
	return merging.Replay{
		Onto: p.Previous, OntoTree: ontoTree, Commits: own, Tree: p.tree, Sign: p.sign,
		Remainder: fmt.Sprintf("Keep what the merges in '%s' changed\n", p.Branch),
	}.Run(ctx, repo)
}

func (p piece) ownCommits(ctx context.Context, repo *git.Repo) ([]git.LogEntry, error) {
	return repo.Log(ctx, p.Head, append(slices.Clone(p.absorbed), p.Previous)...)
}
