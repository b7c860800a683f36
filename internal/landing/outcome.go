package landing

import (
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/worktree/journal"
)

// An outcome is what a command has decided and done so far. Its steps
// go by it, and the report is made from it in the end.
type outcome struct {
	// landed names the branches in the order that they did. nothingNew are those for which the trunk did not move.
	landed, nothingNew []string
	// steps are what each task did to the trunk, and carried names the tasks that came unasked.
	steps   []journal.Entry
	carried []string
	// passedOver are the tasks that --all leaves to be named.
	rejected, passedOver []rejection
	flags                []Flag
}

// A rejection is a branch that does not land, and why.
type rejection struct {
	*branch
	failure *result.Failure
}

func (o *outcome) reject(b *branch, failure *result.Failure) {
	o.rejected = append(o.rejected, rejection{b, failure})
}

func (o *outcome) passOver(b *branch, failure *result.Failure) {
	o.passedOver = append(o.passedOver, rejection{b, failure})
}

// forgetChoice is for a command that chooses its branches again.
func (o *outcome) forgetChoice() {
	o.rejected, o.passedOver, o.flags, o.carried = nil, nil, nil, nil
}

// hasSettled reports whether each of the branches has landed or been rejected.
func (o *outcome) hasSettled(branches []*branch) bool {
	return !slices.ContainsFunc(branches, func(b *branch) bool {
		isIt := func(each rejection) bool { return each.branch == b }
		return !slices.Contains(o.landed, b.Name) && !slices.ContainsFunc(o.rejected, isIt)
	})
}
