package landing

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// A Flag is a review's flag, and the branch that has it.
type Flag struct {
	Branch string `json:"branch"`
	review.Flag
}

// An admission decides which branches may be tried at all.
type admission struct {
	fleet *tasks.Fleet
	rules *review.Rules
	// passesOver leaves out a branch that needs approval, in place of refusing them all.
	passesOver bool
	report     *report
}

// admit puts parents before their children, and holds each branch to the trunk's rules.
func (a admission) admit(ctx context.Context, branches []*branch) (admitted []*branch, err error) {
	findings, err := a.inspect(ctx, branches)
	if err != nil {
		return nil, err
	}
	a.report.data.Flags = a.report.data.Flags[:0]
	for _, b := range tasks.ParentsFirst(branches, func(b *branch) *tasks.Work { return b.work }) {
		if b.work.UndoneBy != "" {
			// Git would take its commits for merged, and land nothing.
			a.report.reject(b, result.Fail(result.Undone, "%s has landed, and was undone by %s", b.Name, b.work.UndoneBy.Short()).
				Next("%s", takeUpAdvice(ctx, a.fleet.Project, b.Name, b.work.UndoneBy)))
			continue
		}
		a.hintUndone(ctx, b)
		found, hasWork := findings[b.work]
		flags := found.All
		// Parents that land first answer for their own flags.
		if !slices.ContainsFunc(b.work.CarriedBranches(), func(name string) bool { return !slices.Contains(namesOf(admitted), name) }) {
			flags = found.Own
		}
		for _, flag := range flags {
			a.report.data.Flags = append(a.report.data.Flags, Flag{b.Name, flag})
		}
		if b.approved || !hasWork || !a.rules.NeedApproval(flags) {
			admitted = append(admitted, b)
			continue
		}
		failure := result.Fail(result.ApprovalNeeded, "%s needs the owner's approval", b.Name).Next("%s", reviewAdvice(a.fleet, b))
		if a.rules.Unreadable {
			failure.Message += " while the " + config.FileName + " of " + a.fleet.Trunk.Name + " cannot be read"
		}
		if carried := b.work.CarriedBranches(); len(carried) > 0 {
			failure.Message += ", and carries " + text.Names(carried)
		}
		if a.passesOver {
			a.report.data.PassedOver = append(a.report.data.PassedOver, Rejection{Branch: b.Name, Reason: failure.Code, Message: failure.Message, failure: failure})
		} else if err == nil {
			a.report.data.Carried, err = result.List(b.work.CarriedBranches()), failure
		}
	}
	if err != nil {
		return nil, err
	}
	return admitted, nil
}

// hintUndone tells of a branch that goes on from a merge which was undone. Git takes those commits for merged.
func (a admission) hintUndone(ctx context.Context, b *branch) {
	for _, step := range journal.Read(a.fleet.Project.Repo.Admin) {
		if step.Branch != b.Name || step.UndoneBy == "" || b.work.Standing.Own[step.Head] {
			continue
		}
		hint := "The earlier commits of " + b.Name + " stay undone. To bring them back, update a task and there run: git revert " + step.UndoneBy.Short()
		holds, _ := a.fleet.Project.Repo.Contains(ctx, b.Commit, step.Head)
		if holds && a.goesOnFrom(ctx, b, step) {
			a.report.hint(hint)
		}
	}
}

// goesOnFrom reports whether a branch that holds an undone landing is the one
// that landed, and not a new one of its name, and has not reverted the undo.
func (a admission) goesOnFrom(ctx context.Context, b *branch, undone journal.Entry) bool {
	repo := a.fleet.Project.Repo
	if knows, _ := repo.Contains(ctx, b.Commit, undone.UndoneBy); !knows {
		return true
	}
	since, _ := repo.Log(ctx, b.Commit, undone.UndoneBy)
	reverts := func(commit git.LogEntry) bool {
		return strings.Contains(commit.Message, "This reverts commit "+undone.UndoneBy.Short())
	}
	return !slices.ContainsFunc(since, reverts) &&
		slices.ContainsFunc(repo.Reflog(ctx, b.Name), func(move git.Move) bool { return move.To == undone.Head })
}

// inspect gives each branch its work, at the commit that was chosen, and finds the flags.
func (a admission) inspect(ctx context.Context, branches []*branch) (map[*tasks.Work]review.Findings, error) {
	worktrees := make([]git.Worktree, len(branches))
	for i, b := range branches {
		worktrees[i], _ = a.fleet.At(b.Path)
		worktrees[i].Branch, worktrees[i].Commit = b.Name, b.Commit
	}
	works, err := a.fleet.CompareWithTrunk(ctx, worktrees)
	if err != nil {
		return nil, err
	}
	for i, b := range branches {
		b.work = works[i]
	}
	return a.rules.InspectMerged(ctx, works)
}
