package worktree

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// planRebase replays the task's own commits on the source, and no others.
func (u *updater) planRebase(ctx context.Context) (effect.Plan, error) {
	w := u.work
	if w.Branch == u.fleet.Trunk.Name {
		return nil, result.Fail(result.OnTrunk, "a rebase would rewrite %s, which is the trunk", w.Branch).Next("Merge instead: git discern update")
	}
	own, err := u.repo.Describe(ctx, u.kept.Commits)
	if err != nil {
		return nil, err
	}
	isMerge := func(commit git.LogEntry) bool { return len(commit.Parents) > 1 }
	merges := slices.DeleteFunc(slices.Clone(own), func(commit git.LogEntry) bool { return !isMerge(commit) })
	if u.Rebased = u.Merged+len(merges) > 0 || !u.kept.IsPlain; !u.Rebased {
		return nil, nil
	}
	own = slices.DeleteFunc(own, func(commit git.LogEntry) bool { return len(commit.Parents) != 1 })
	if err := u.needNoCopies(); err != nil {
		return nil, err
	}
	if _, err := u.tryMerge(ctx); err != nil {
		return nil, err
	}
	rebase, err := u.chooseRebase(ctx, own, merges)
	if err != nil {
		return nil, err
	}
	changes, err := u.checkRebase(ctx, own)
	if err != nil {
		return nil, err
	}
	summary := fmt.Sprintf("replay %s on %s", text.Count(len(own), "commit"), u.From)
	return u.step(summary, changes, func(ctx context.Context) error {
		err := u.settle(ctx, "rebase", rebase(ctx))
		hasFailed := err != nil && !result.Is(err, result.Conflict)
		if hasFailed && u.repo.Operation() == "rebase" {
			_ = u.repo.AbandonRebase(context.WithoutCancel(ctx)) // If it stays, the next command says how to end it.
		}
		return err
	}), nil
}

// needNoCopies refuses to replay another task's commits unasked. Their copies
// would be this task's own, and so would land even if that task took them back.
func (u *updater) needNoCopies() error {
	for _, part := range u.work.Carried {
		if !u.adopts && slices.Contains(u.kept.Commits, part.Tip) {
			return result.Fail(result.UnclearWork, "a rebase would copy the commits of %s into this task", part.Of.Branch).
				Next("Add --adopt to make them its own, or merge instead: git discern update")
		}
	}
	return nil
}

// chooseRebase leaves the rebase to Git if the commits that Git replays have all of the task's changes.
// Otherwise the commits are made here, so that they end in what a merge would give.
func (u *updater) chooseRebase(ctx context.Context, own, merges []git.LogEntry) (func(context.Context) error, error) {
	edited, err := u.firstEditedMerge(ctx, merges)
	switch {
	case err != nil:
		return nil, err
	case edited == "" && len(u.kept.Start.Changes) == 0:
		return u.rebaseByGit, nil
	case len(u.merged.Conflicts) == 0:
		return func(ctx context.Context) error { return u.replay(ctx, own) }, nil
	}
	lost := "what has landed and was changed or undone since"
	if edited != "" {
		lost = "the edits within the merge " + edited.Short()
	}
	return nil, result.Fail(result.Conflict, "the task conflicts with %s in %s, and a rebase would lose %s",
		u.From, text.Names(u.Conflicts), lost).
		Next("Merge and resolve the conflicts first, and rebase after that: git discern update")
}

// firstEditedMerge finds a merge commit that differs from what Git makes of its parents.
func (u *updater) firstEditedMerge(ctx context.Context, merges []git.LogEntry) (edited git.ID, err error) {
	var pairs []git.Pair
	for _, merge := range merges {
		if len(merge.Parents) > 2 {
			return merge.Commit, nil
		}
		pairs = append(pairs, git.Pair{Ours: merge.Parents[0], Theirs: merge.Parents[1]})
	}
	if len(pairs) == 0 {
		return "", nil
	}
	err = merging.WithoutWriting(u.repo, func(view *git.Repo) error {
		trials, err := view.TryMerges(ctx, pairs...)
		for i, trial := range slices.Backward(trials) {
			if !trial.Is(merges[i].Tree) {
				edited = merges[i].Commit
			}
		}
		return err
	})
	return edited, err
}

func (u *updater) rebaseByGit(ctx context.Context) (err error) {
	below := append(slices.Clone(u.kept.RestsOn), u.work.Standing.Base)
	// Git takes one commit to leave out, so this one stands for them all.
	upstream, err := merging.AsCommit(ctx, u.repo, u.source, slices.Compact(slices.Sorted(slices.Values(below)))...)
	if err != nil {
		return err
	}
	return u.repo.Rebase(ctx, u.source, upstream)
}

func (u *updater) replay(ctx context.Context, own []git.LogEntry) error {
	merged, err := u.kept.Apply(ctx, u.repo, u.source)
	if err != nil {
		return err
	}
	onto, err := u.fleet.Project.Objects.Commit(ctx, u.source)
	if err != nil {
		return err
	}
	settings, err := u.repo.Settings(ctx)
	if err != nil {
		return err
	}
	tip, err := merging.Replay{
		Onto: u.source, OntoTree: onto.Tree, Branch: u.work.Branch, Head: u.work.Commit, Commits: own,
		Tree: merged.Tree, Sign: settings.IsTrue("commit.gpgsign"),
	}.Run(ctx, u.repo)
	if err != nil {
		return err
	}
	return u.repo.Rebase(ctx, tip, u.work.Commit)
}

// checkRebase returns the files that are written on the way, and refuses if
// that would overwrite anything. Git itself overwrites ignored files.
func (u *updater) checkRebase(ctx context.Context, own []git.LogEntry) ([]git.Change, error) {
	changes, err := u.repo.Diff(ctx, u.work.Commit, u.source)
	if err != nil {
		return nil, err
	}
	spans := make([]git.Span, len(own))
	for i, commit := range own {
		spans[i] = git.Span{From: commit.Parents[0], To: commit.Commit}
	}
	replayed, err := u.repo.FileChanges(ctx, spans)
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.Scan(ctx, u.repo)
	if err != nil {
		return nil, err
	}
	isTracked := func(path string) bool {
		file, _ := tree.Find(path)
		return file.Indexed
	}
	// A commit may change a file that a later one puts back, or add one that a later one stops tracking.
	for _, path := range git.PathsOf(slices.Concat(replayed...)) {
		switch {
		case isTracked(path):
			changes = append(changes, git.Change{Path: path, OldMode: git.ModeFile, NewMode: git.ModeFile})
		case len(tree.Below(path+"/")) == 0:
			changes = append(changes, git.Change{Path: path, NewMode: git.ModeFile})
		}
	}
	staged, err := u.repo.Staged(ctx, u.work.Commit)
	if err != nil {
		return nil, err
	}
	// Git refuses any change but a new file, and so a deletion too.
	edited := slices.DeleteFunc(slices.Clone(tree.Dirty), func(path string) bool {
		file, isOnDisk := tree.Find(path)
		return isOnDisk && !file.Indexed
	})
	if obstacles := slices.Concat(edited, git.Paths(staged), tree.Obstacles(changes)); len(obstacles) > 0 {
		return nil, result.Fail(result.DirtyTree, "rebasing would overwrite %s", text.Names(slices.Compact(slices.Sorted(slices.Values(obstacles))))).
			Next("Commit those files or move them away, then run: git discern update --rebase")
	}
	return changes, nil
}
