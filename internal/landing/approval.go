package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/worktree/journal"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree"
)

// A Flag is a review's flag, and the branch that has it.
type Flag struct {
	Branch string `json:"branch"`
	review.Flag
}

// splitApproval takes NAME@COMMIT apart, unless the whole is a task's name.
func (l *lander) splitApproval(ctx context.Context, typed string) (name, commit string) {
	at := strings.LastIndexByte(typed, '@')
	if at <= 0 {
		return typed, ""
	}
	// A name is matched loosely, so fix@1234 would also find a task called fix-1234, and fix@ the task fix.
	if whole, err := l.fleet.FindBranch(ctx, typed); err == nil {
		_, err := l.fleet.FindBranch(ctx, typed[:at])
		if result.Is(err, result.UnknownName) || strings.HasSuffix(whole.Branch, typed) || strings.HasSuffix(whole.Path, typed) {
			return typed, ""
		}
	}
	return typed[:at], typed[at+1:]
}

// approve takes only a commit's id, since a name such as HEAD moves with the branch.
func (l *lander) approve(b *branch, commit string) error {
	const fewestDigits = 4
	commit = strings.ToLower(commit)
	if len(commit) < fewestDigits || strings.Trim(commit, "0123456789abcdef") != "" {
		return result.Fail(result.Usage, "NAME@COMMIT takes a commit's id, and %q is none", commit).Next("%s", l.reviewAdvice(b))
	}
	if b.approved = strings.HasPrefix(string(b.Commit), commit); !b.approved {
		return result.Fail(result.BranchMoved, "%s is at %s, not at %s", b.Name, b.Commit.Short(), git.ID(commit).Short()).
			Next("%s", l.reviewAdvice(b))
	}
	return nil
}

func (l *lander) reviewAdvice(b *branch) string {
	name := l.fleet.ShortestName(git.Worktree{Path: b.Path, Branch: b.Name})
	return "The owner's review ends with the line that lands it: git discern review " + text.ShellQuote(name)
}

// needLocalLanding refuses where the project lands by pull request.
func (l *lander) needLocalLanding() error {
	if l.rules.Via != config.ViaPullRequest {
		return nil
	}
	return result.Fail(result.ViaPullRequest, "this project lands by pull request, so %s is not moved from here", l.data.Trunk).
		Next("Push a branch and open a pull request. See what is ready to push: git discern status")
}

// admit puts parents before their children, and holds each branch to the trunk's rules.
func (l *lander) admit(ctx context.Context, branches []*branch) (admitted []*branch, err error) {
	if len(branches) == 0 {
		return nil, nil
	}
	if l.Wording != "" && l.data.Strategy == config.Rebase {
		return nil, result.Fail(result.Usage, "-m words a squash or a merge, and a rebase makes neither").
			Next("Leave it out, or add: --strategy squash")
	}
	if err := l.needLocalLanding(); err != nil {
		return nil, err
	}
	findings, err := l.inspect(ctx, branches)
	if err != nil {
		return nil, err
	}
	l.data.Flags = l.data.Flags[:0]
	for _, b := range worktree.ParentsFirst(branches, func(b *branch) *worktree.Work { return b.work }) {
		if b.work.UndoneBy != "" {
			// Git would take its commits for merged, and land nothing.
			l.reject(b, result.Fail(result.Undone, "%s has landed, and was undone by %s", b.Name, b.work.UndoneBy.Short()).
				Next("%s", l.takeUpAdvice(ctx, b.Name, b.work.UndoneBy)))
			continue
		}
		l.hintUndone(ctx, b)
		found, hasWork := findings[b.work]
		flags := found.All
		// Parents that land first answer for their own flags.
		if !slices.ContainsFunc(b.work.CarriedBranches(), func(name string) bool { return !slices.Contains(namesOf(admitted), name) }) {
			flags = found.Own
		}
		for _, flag := range flags {
			l.data.Flags = append(l.data.Flags, Flag{b.Name, flag})
		}
		if b.approved || !hasWork || !l.rules.NeedApproval(flags) {
			admitted = append(admitted, b)
			continue
		}
		failure := result.Fail(result.ApprovalNeeded, "%s needs the owner's approval", b.Name).Next("%s", l.reviewAdvice(b))
		if l.rules.Unreadable {
			failure.Message += " while the " + config.FileName + " of " + l.data.Trunk + " cannot be read"
		}
		if carried := b.work.CarriedBranches(); len(carried) > 0 {
			failure.Message += ", and carries " + text.Names(carried)
		}
		if l.All {
			l.data.PassedOver = append(l.data.PassedOver, Rejection{Branch: b.Name, Reason: failure.Code, Message: failure.Message, failure: failure})
		} else if err == nil {
			l.data.Carried, err = result.List(b.work.CarriedBranches()), failure
		}
	}
	if err != nil {
		return nil, err
	}
	return admitted, nil
}

// hintUndone tells of a branch that goes on from a merge which was undone. Git takes those commits for merged.
func (l *lander) hintUndone(ctx context.Context, b *branch) {
	for _, step := range journal.Read(l.project.Repo.Admin) {
		if step.Branch != b.Name || step.UndoneBy == "" || b.work.Standing.Own[step.Head] {
			continue
		}
		hint := "The earlier commits of " + b.Name + " stay undone. To bring them back, update a task and there run: git revert " + step.UndoneBy.Short()
		holds, _ := l.project.Repo.Contains(ctx, b.Commit, step.Head)
		if holds && l.goesOnFrom(ctx, b, step) && !slices.Contains(l.Hints, hint) {
			l.Hints = append(l.Hints, hint)
		}
	}
}

// goesOnFrom reports whether a branch that holds an undone landing is the one
// that landed, and not a new one of its name, and has not reverted the undo.
func (l *lander) goesOnFrom(ctx context.Context, b *branch, undone journal.Entry) bool {
	repo := l.project.Repo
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
func (l *lander) inspect(ctx context.Context, branches []*branch) (map[*worktree.Work]review.Findings, error) {
	worktrees := make([]git.Worktree, len(branches))
	for i, b := range branches {
		worktrees[i], _ = l.fleet.At(b.Path)
		worktrees[i].Branch, worktrees[i].Commit = b.Name, b.Commit
	}
	works, err := l.fleet.CompareWithTrunk(ctx, worktrees)
	if err != nil {
		return nil, err
	}
	for i, b := range branches {
		b.work = works[i]
	}
	return l.rules.InspectMerged(ctx, works)
}

// reviewHints tell what the owner may not have expected.
func (l *lander) reviewHints() (hints []string) {
	// A task that was passed over gets one hint, with its flags in it.
	waiting := map[string][]review.Flag{}
	for _, flag := range l.data.Flags {
		switch {
		case slices.ContainsFunc(l.data.PassedOver, func(each Rejection) bool { return each.Branch == flag.Branch }):
			waiting[flag.Branch] = append(waiting[flag.Branch], flag.Flag)
		case flag.Kind == review.Check && slices.Contains(l.data.Landed, flag.Branch):
			// A landing has its own hint for each check that it changed.
		default:
			hints = append(hints, fmt.Sprintf("%s is flagged: %s", flag.Branch, text.Line(flag.Message)))
		}
	}
	for _, each := range l.data.PassedOver {
		hint := "Passed over: " + each.Message + "."
		if flags := waiting[each.Branch]; len(flags) > 0 {
			hint += " It is flagged: " + text.Line(review.Summary(flags))
		}
		hints = append(hints, hint)
	}
	if len(l.data.Carried) > 0 {
		hints = append(hints, "The commits of "+text.Names(l.data.Carried)+" come too, since a child carries them.")
	}
	return hints
}
