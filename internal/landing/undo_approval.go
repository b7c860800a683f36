package landing

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
)

// admit finds the flags of the commit that takes the steps back, and asks for
// approval if it changes the gate or the rules. A checkpoint only shows: a task
// that goes takes its own tests with it.
func (u *undoer) admit(ctx context.Context, rules *review.Rules, commit git.ID) error {
	flags, err := rules.Flags(ctx, []review.Change{{Span: git.Span{From: u.trunk.tip, To: commit}}})
	if err != nil {
		return err
	}
	u.flags = flags[0]
	ofTheGate := slices.DeleteFunc(slices.Clone(u.flags), func(flag review.Flag) bool { return flag.Kind == review.Checkpoint })
	switch {
	case u.Approve != "" && !strings.HasPrefix(string(u.trunk.tip), strings.ToLower(u.Approve)):
		return result.Fail(result.TrunkMoved, "%s is at %s, not at %s", u.trunk.name(), u.trunk.tip.Short(), git.ID(u.Approve).Short()).
			Next("See what would go back now: %s --dry-run", u.command())
	case u.Approve == "" && len(ofTheGate) > 0 && rules.NeedApproval(ofTheGate):
		return result.Fail(result.ApprovalNeeded, "undoing %s changes the gate or its rules, and needs the owner's approval", withCarried(u.steps)).
			Next("If the flags are as you want them: %s", u.approvalCommand())
	}
	return nil
}

func (u *undoer) command() string {
	if u.Name == "" {
		return "git discern undo"
	}
	return "git discern undo " + text.ShellQuote(u.Name)
}

// approvalCommand makes exactly this undo, since the trunk's commit decides what goes back.
func (u *undoer) approvalCommand() string {
	command := u.command() + " --approve " + string(u.trunk.tip)
	for _, standard := range review.Loosened(u.flags) {
		command += " --allow-looser " + text.ShellQuote(standard)
	}
	return command
}
