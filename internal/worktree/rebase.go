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
	"github.com/git-discern/git-discern/internal/worktree/journal"
)

// planRebase replays the task's own commits on the source, and no others.
func (u *updater) planRebase(ctx context.Context) (effect.Plan, error) {
	w := u.work
	if w.Branch == u.fleet.Trunk.Name {
		return nil, result.Fail(result.OnTrunk, "a rebase would rewrite %s, which is the trunk", w.Branch).Next("Merge instead: git discern update")
	}
	others := slices.Concat([]git.ID{u.source, w.Standing.Base}, u.absorbed)
	own, err := u.repo.Log(ctx, w.Commit, others...)
	if err != nil {
		return nil, err
	}
	hasMerges := slices.ContainsFunc(own, func(commit git.LogEntry) bool { return len(commit.Parents) > 1 })
	if u.Rebased = u.Merged > 0 || hasMerges; !u.Rebased {
		return nil, nil
	}
	own = slices.DeleteFunc(own, func(commit git.LogEntry) bool { return len(commit.Parents) != 1 })
	if _, err := u.tryMerge(ctx); err != nil {
		return nil, err
	}
	changes, err := u.checkRebase(ctx, own)
	if err != nil {
		return nil, err
	}
	summary := fmt.Sprintf("replay %s on %s", text.Count(len(own), "commit"), u.From)
	return u.step(summary, changes, func(ctx context.Context) error {
		// Git takes one commit to leave out, so this one stands for them all.
		upstream, err := u.repo.Graft(ctx, u.source, slices.Compact(slices.Sorted(slices.Values(others)))...)
		if err != nil {
			return err
		}
		if err := u.settle(ctx, "rebase", u.repo.Rebase(ctx, u.source, upstream, u.hasUndone(own))); err != nil {
			if !result.Is(err, result.Conflict) && u.repo.Operation() == "rebase" {
				_ = u.repo.AbandonRebase(context.WithoutCancel(ctx)) // If it stays, the next command says how to end it.
			}
			return err
		}
		head, err := u.repo.ReadHead(ctx)
		if err == nil && len(u.merged.Conflicts) == 0 && head.Tree != u.merged.Tree {
			lost := "a commit that " + u.From + " has had a copy of"
			if hasMerges {
				lost = "what only a merge commit changed"
			}
			u.manager.hint("A rebase leaves out %s. The branch was at %[2]s; compare with: git diff %[2]s", lost, w.Commit.Short())
		}
		return err
	}), nil
}

// hasUndone reports whether some of the commits have landed and were undone.
// Only then are copies replayed: one that the trunk has built on would conflict.
func (u *updater) hasUndone(own []git.LogEntry) bool {
	return slices.ContainsFunc(journal.Read(u.repo.Admin), func(landing journal.Entry) bool {
		isItsHead := func(commit git.LogEntry) bool { return commit.Commit == landing.Head }
		return landing.UndoneBy != "" && (landing.Branch == u.work.Branch || slices.ContainsFunc(own, isItsHead))
	})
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
