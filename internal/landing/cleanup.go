package landing

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// clearAwayLanded removes the worktrees and branches that have landed, and then the intent.
func (t *trunk) clearAwayLanded(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The worktree that this runs in may be among those that go.
	outside := t.project.Outside()
	manager := &worktree.Manager{Executor: t.executor}
	defer func() {
		t.report.Steps = append(t.report.Steps, manager.Result.Steps...)
		t.report.Hints = append(t.report.Hints, manager.Result.Hints...)
		t.report.data.Saved = append(t.report.data.Saved, manager.Saved...)
	}()
	// A killed landing's passes are stored, so this one may have had no use for its scratch.
	manager.ClearAbandonedScratch(ctx, t.project)
	for _, b := range t.intent.Landed {
		if b.Keep {
			continue
		}
		err := t.clearAway(ctx, manager, outside, b)
		if result.Is(err, result.UnlandedWork, result.LifecycleFailed) && result.AsFailure(err).NextAction != "" {
			t.report.Hints = append(t.report.Hints, "The worktree of "+b.Name+" stays. "+result.AsFailure(err).NextAction)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			t.report.data.Kept = append(t.report.data.Kept, worktree.Kept{Branch: b.Name, Path: b.Path, Reason: result.AsFailure(err).Message})
		}
	}
	if t.intent.Move != nil {
		// That move could not be cleared up, and is left for another try.
		t.intent.Landed = nil
		return t.saveIntent()
	}
	return record.Remove(t.intentPath())
}

func (t *trunk) clearAway(ctx context.Context, manager *worktree.Manager, outside *project.Project, b *branch) error {
	fleet, err := tasks.List(ctx, outside)
	if err != nil {
		return err
	}
	if finished, err := manager.FinishRemoval(ctx, fleet, b.Path); finished || err != nil {
		return err
	}
	for _, w := range fleet.All {
		if borrowed, operation := git.Borrowing(w.Admin); borrowed == b.Name {
			return result.Fail(result.InProgress, "a %s of it is under way", operation)
		}
		if w.Branch != b.Name {
			continue
		}
		isLanded := func(commit git.ID) (bool, error) { return commit == b.Commit, nil }
		dropped, err := manager.Remove(ctx, fleet, w, worktree.Removal{Landed: isLanded, FollowsLanding: true})
		if err == nil && w.Path == t.project.Repo.Root {
			t.report.NextAction = "This folder is gone: cd " + text.ShellQuote(dropped.Home)
		}
		return err
	}
	switch tip, err := outside.Repo.Resolve(ctx, git.BranchRefs+b.Name); {
	case err != nil || tip == "":
		return err
	case tip != b.Commit:
		return result.Fail(result.UnlandedWork, "it has new commits")
	}
	return manager.RemoveBranch(ctx, fleet, b.Name, b.Commit)
}
