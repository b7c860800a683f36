package landing

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project/config"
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
	outcome    *outcome
	report     *report
}

// admit puts parents before their children, and holds each branch to the trunk's rules.
func (a admission) admit(ctx context.Context, branches []*branch) (admitted []*branch, err error) {
	findings, err := a.inspect(ctx, branches)
	if err != nil {
		return nil, err
	}
	for _, b := range tasks.ParentsFirst(branches, func(b *branch) *tasks.Work { return b.work }) {
		if refusal := a.needOwnWork(ctx, b); result.Is(refusal, result.Undone, result.UnclearWork) {
			a.outcome.reject(b, result.AsFailure(refusal))
			continue
		} else if refusal != nil {
			return nil, refusal
		}
		found, hasWork := findings[b.work]
		flags := found.All
		// Parents that land first answer for their own flags.
		isLeftToIt := func(name string) bool { return !slices.Contains(namesOf(admitted), name) }
		if !slices.ContainsFunc(b.work.CarriedBranches(), isLeftToIt) {
			flags = found.Own
		}
		for _, flag := range flags {
			a.outcome.flags = append(a.outcome.flags, Flag{b.Name, flag})
		}
		needsApproval := hasWork && a.rules.NeedApproval(flags)
		switch {
		case a.passesOver && needsApproval:
			a.outcome.passOver(b, a.refuseUnapproved(b))
		case a.passesOver && b.work.RevertedIn != "":
			a.outcome.passOver(b, a.refuseReverted(b))
		case b.approved || !needsApproval:
			admitted = append(admitted, b)
		case err == nil:
			a.outcome.carried, err = b.work.CarriedBranches(), a.refuseUnapproved(b)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, b := range admitted {
		if len(b.work.LeftOut) > 0 {
			a.report.hint(b.Name + " lands without " + b.work.DescribeLeftOut() + ": that work was taken back.")
		}
	}
	return admitted, nil
}

// needOwnWork refuses a branch of which it is not known what it is to land.
func (a admission) needOwnWork(ctx context.Context, b *branch) error {
	switch w := b.work; {
	case w.UndoneBy != "":
		return result.Fail(result.Undone, "%s has landed, and was undone by %s", b.Name, w.UndoneBy.Short()).
			Next("%s", takeUpAdvice(ctx, a.fleet.Project, b.Name, w.UndoneBy))
	case w.Unclear != nil || w.Landed:
		return w.Unclear
	case w.All.IsEmpty() && len(w.LeftOut) > 0:
		return result.Fail(result.UnclearWork, "%s has no work of its own, only %s", b.Name, w.DescribeLeftOut()).
			Next("%s", w.AdviseLeftOut())
	}
	return nil
}

func (a admission) refuseUnapproved(b *branch) *result.Failure {
	failure := result.Fail(result.ApprovalNeeded, "%s needs the owner's approval", b.Name).
		Next("%s", reviewAdvice(a.fleet, b))
	if a.rules.Unreadable {
		failure.Message += " while the " + config.FileName + " of " + a.fleet.Trunk.Name + " cannot be read"
	}
	if carried := b.work.CarriedBranches(); len(carried) > 0 {
		failure.Message += ", and carries " + text.Names(carried)
	}
	return failure
}

func (a admission) refuseReverted(b *branch) *result.Failure {
	return result.Fail(result.Undone, "%s had the changes of %s in %s, and has taken them back",
		a.fleet.Trunk.Name, b.Name, b.work.RevertedIn.Short()).
		Next("To land them all the same: git discern accept %s", text.ShellQuote(b.Name))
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
