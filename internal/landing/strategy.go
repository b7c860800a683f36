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
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// A joining is some of a branch's commits, on their way into a candidate.
type joining struct {
	// step is for the journal. Its Head is the last of the commits.
	step journal.Entry
	work *tasks.Work
	// of are the tasks whose work they are.
	of []*tasks.Work
	// message is the owner's wording, if there is one.
	message string

	piece tasks.Piece
	// onto is the candidate, and tree is that with the piece's changes.
	onto, ontoTree, tree git.ID
	// isReady says that Head has both the candidate and just that tree, so no commit has to be made.
	isReady bool
	sign    bool
}

// join adds commits to the candidate. Every strategy ends in the same tree, and
// they differ only in the commits that lead there.
func (m builder) join(ctx context.Context, c *candidate, j joining) (err error) {
	j.piece, j.onto, j.ontoTree = j.work.PieceAt(j.step.Head, c.placed.commits, j.of), c.commit, c.tree
	if j.piece.IsEmpty() {
		return nil
	}
	if err := m.repo.NeedSignature(ctx, j.step.Branch, j.step.Head); err != nil {
		return err
	}
	if err := m.findTree(ctx, &j); err != nil {
		return err
	}
	needsNoHistory := j.work.Landed || m.strategy == config.Squash
	if j.tree == c.tree && needsNoHistory {
		c.placed = c.placed.with(j.piece, j.of, true)
		return nil
	}
	if j.sign, err = m.trunk.signs(ctx); err != nil {
		return err
	}
	// A commit that does not land with the branch must not become the trunk's history either.
	isMerged := m.strategy == config.Merge && j.holdsOnlyWhatLands(c.placed)
	var commit git.ID
	switch {
	case isMerged:
		commit, err = j.merge(ctx, m.repo, m.trunk.name(), j.step.Head)
	case m.strategy == config.Squash:
		commit, err = j.squash(ctx, m.repo)
	default:
		commit, err = j.rebase(ctx, m.repo)
		if needsMerge := j.message != "" && commit != j.onto; err == nil && needsMerge {
			commit, err = j.merge(ctx, m.repo, m.trunk.name(), commit)
		}
	}
	if err != nil {
		return err
	}
	isCopied := !isMerged && commit != j.step.Head
	if c.placed = c.placed.with(j.piece, j.of, isCopied); isCopied {
		j.step.Took = j.piece.Commits
	}
	if commit != c.commit {
		j.step.Previous, j.step.Commit = c.commit, commit
		c.commit, c.tree, c.steps = commit, j.tree, append(c.steps, j.step)
	}
	return nil
}

// findTree applies the piece to the candidate. That takes no merge if the candidate is what the piece began with.
func (m builder) findTree(ctx context.Context, j *joining) error {
	objects := m.trunk.project.Objects
	head, err := objects.Commit(ctx, j.step.Head)
	if err != nil {
		return err
	}
	startsThere := j.piece.Start.Plain() == j.onto
	if start := j.piece.Start.Plain(); start != "" && !startsThere {
		described, err := objects.Commit(ctx, start)
		startsThere = err == nil && described.Tree == j.ontoTree
	}
	if j.tree = head.Tree; !startsThere {
		merged, err := j.piece.Apply(ctx, m.repo, j.onto)
		if err != nil {
			return err
		}
		if j.tree = merged.Tree; len(merged.Conflicts) > 0 {
			return result.Fail(result.Conflict, "%s conflicts with %s in %s",
				j.step.Branch, m.trunk.name(), text.Names(merged.Conflicts))
		}
	}
	j.isReady = j.tree == head.Tree && slices.Contains(j.piece.RestsOn, j.onto)
	return nil
}

func (j joining) holdsOnlyWhatLands(placed placement) bool {
	if j.work.HoldsOthers() || len(j.piece.Commits) == 0 {
		return false
	}
	return !slices.ContainsFunc(j.work.All.Commits, func(commit git.ID) bool { return placed.copied[commit] })
}

// needsNoCommit is false with a message, which needs a commit to stand in.
func (j joining) needsNoCommit() bool { return j.isReady && j.message == "" }

// merge joins tip, which is Head or its copy, to the candidate.
func (j joining) merge(ctx context.Context, repo *git.Repo, trunk string, tip git.ID) (git.ID, error) {
	if j.needsNoCommit() {
		return tip, nil
	}
	message := cmp.Or(j.message, fmt.Sprintf("Merge branch '%s' into %s", j.step.Branch, trunk))
	return repo.CommitTree(ctx, git.NewCommit{
		Tree: j.tree, Parents: []git.ID{j.onto, tip}, Message: message + "\n", Sign: j.sign,
	})
}

func (j joining) squash(ctx context.Context, repo *git.Repo) (git.ID, error) {
	// A branch of one commit is its own squash, and keeps its receipt.
	isOneCommit := len(j.piece.Commits) == 1 && len(j.piece.RestsOn) == 1
	if isOneCommit && j.needsNoCommit() {
		return j.step.Head, nil
	}
	commits, err := repo.Describe(ctx, j.piece.Commits)
	if err != nil {
		return "", err
	}
	commits = slices.DeleteFunc(commits, func(commit git.LogEntry) bool { return len(commit.Parents) > 1 })
	author := j.step.Head
	if len(commits) > 0 {
		author = commits[len(commits)-1].Commit
	}
	message := cmp.Or(j.message, squashMessage(j.step.Branch, commits))
	if message, err = repo.AddTrailers(ctx, message+"\n", credits(commits)); err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, git.NewCommit{
		Tree: j.tree, Parents: []git.ID{j.onto}, Message: message, AuthorOf: author, Sign: j.sign,
	})
}

// squashMessage keeps every message: the first as it is, the rest below it.
func squashMessage(branch string, commits []git.LogEntry) string {
	var messages []string
	for _, commit := range commits {
		messages = append(messages, strings.TrimSpace(commit.Message))
	}
	return cmp.Or(strings.Join(messages, "\n\n* "), "Squash branch '"+branch+"'")
}

// credits has a trailer for each author and co-author of the commits, but for the author of the last.
func credits(commits []git.LogEntry) (trailers []string) {
	const key = "Co-authored-by"
	if len(commits) == 0 {
		return nil
	}
	credited := map[string]bool{strings.ToLower(commits[len(commits)-1].Email): true}
	for _, commit := range commits {
		people := append([]string{commit.Author + " <" + commit.Email + ">"}, git.TrailerValues(commit.Message, key)...)
		for _, person := range people {
			address := strings.ToLower(strings.TrimSuffix(person[strings.LastIndexByte(person, '<')+1:], ">"))
			if !credited[address] {
				credited[address], trailers = true, append(trailers, key+": "+person)
			}
		}
	}
	return trailers
}

// rebase puts a parent's commits below the child's, also those that the child merged in later.
func (j joining) rebase(ctx context.Context, repo *git.Repo) (git.ID, error) {
	place := map[git.ID]int{}
	for i, part := range j.work.Carried {
		for _, commit := range part.Commits {
			place[commit] = i - len(j.work.Carried)
		}
	}
	inOrder := slices.Clone(j.piece.Commits)
	slices.SortStableFunc(inOrder, func(a, b git.ID) int { return place[a] - place[b] })
	commits, err := repo.Describe(ctx, inOrder)
	if err != nil {
		return "", err
	}
	return merging.Replay{
		Onto: j.onto, OntoTree: j.ontoTree, Branch: j.step.Branch, Head: j.step.Head, Commits: commits,
		Tree: j.tree, Sign: j.sign,
	}.Run(ctx, repo)
}
