package status

import (
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/worktree"
)

// A State is a row in a word or two.
type State string

// The states, most pressing first.
const (
	Gone        State = "folder gone"
	Broken      State = "broken"
	Gating      State = "running"
	Midway      State = "mid-operation"
	Editing     State = "uncommitted"
	Landed      State = "landed"
	Idle        State = "nothing new"
	NeedsGate   State = "needs done"
	NeedsBranch State = "detached"
	Ready       State = "ready to land"
	Passed      State = "green"
)

// State says what the worktree is waiting for.
func (r *Row) State() State {
	onTrunk := r.Branch == r.Trunk.Name
	switch {
	case r.Missing:
		return Gone
	case r.Problem != "":
		return Broken
	case r.Running != nil:
		return Gating
	case r.Operation != "":
		return Midway
	case !r.Clean:
		return Editing
	case r.Landed:
		return Landed
	case r.Task.Ready:
		return Ready
	case r.Receipt.Status == Current && (onTrunk || r.Trunk.Ahead == 0):
		return Passed
	case r.Trunk.Ahead == 0:
		return Idle
	case r.Receipt.Status != Current:
		return NeedsGate
	default:
		return NeedsBranch
	}
}

func (d *Data) summary() string {
	if d.Task.Bare {
		return "A bare repository with " + text.Count(len(d.Worktrees), "worktree") + "."
	}
	name := d.Branch
	if name == "" {
		name = "HEAD"
	}
	return fmt.Sprintf("%s: %s; receipt %s; %d ahead of %s, %d behind.", name, d.State(), d.Receipt.Status, d.Trunk.Ahead, d.Trunk.Name, d.Trunk.Behind)
}

func (d *Data) names(state State) (names []string) {
	for _, row := range d.Worktrees {
		if row.State() == state {
			names = append(names, row.Name)
		}
	}
	return names
}

func (d *Data) nextAction(fleet *worktree.Fleet) string {
	ready, onTrunk := d.names(Ready), d.Branch == d.Trunk.Name || d.Task.Bare
	switch state := d.State(); {
	case state == Gating:
		return "Wait for the run that is under way; `git discern done` waits for it and takes its result."
	case state == Midway:
		return fmt.Sprintf("Finish the %[1]s with `git %[1]s --continue`, or undo it with `git %[1]s --abort`.", d.Operation)
	case onTrunk && len(ready) > 0:
		return "Land " + text.Names(ready) + ": git discern accept --all"
	case state == Editing:
		return "Check your edits with `git discern prepare`, commit them, then run: git discern done"
	case state == Ready:
		return "Land it: git discern accept"
	case state == Landed && !d.Task.Main:
		return d.Trunk.Name + " has these changes. Remove the worktree with: git discern worktree drop"
	case state == Landed:
		return d.Trunk.Name + " has these changes. Go back to it with: git switch " + text.ShellQuote(d.Trunk.Name)
	case state == NeedsBranch:
		return "Put the work on a branch, so that it can land: git switch -c NAME"
	case state == NeedsGate || state == Idle && fleet.Trunk.Tip == "" && d.Head != "":
		return "Run the gate: git discern done"
	case onTrunk && len(d.names(NeedsGate)) > 0:
		return "In " + text.Names(d.names(NeedsGate)) + ", run the gate: git discern done"
	case onTrunk:
		return "Start a task: git discern start NAME"
	case d.Trunk.Behind > 0:
		return "Catch up with " + fleet.Trunk.TipName() + ": git discern update"
	default:
		return "Make your change and commit it, then run: git discern done"
	}
}

func (d *Data) hints(fleet *worktree.Fleet) (hints []string) {
	if err := fleet.Trunk.Need(); err != nil && d.Head != "" {
		hints = append(hints, text.Sentence(err.Error())+" "+fleet.Trunk.Remedy(false))
	}
	if d.Trunk.Behind > 0 && d.Trunk.Ahead > 0 && d.Branch != d.Trunk.Name && !d.Landed && d.Operation == "" {
		hints = append(hints, fmt.Sprintf("%s has moved on, so landing gates the merge. To merge it in here first: git discern update", fleet.Trunk.TipName()))
	}
	if gone := d.names(Gone); len(gone) > 0 {
		hints = append(hints, "The folder of "+text.Names(gone)+" is gone. If you moved it, run `git worktree repair` there. Otherwise clean up with: git discern worktree prune")
	}
	if landed := slices.DeleteFunc(d.names(Landed), func(name string) bool { return name == d.Name }); len(landed) > 0 {
		hints = append(hints, fmt.Sprintf("%s has the changes of %s. Clean up with: git discern worktree drop NAME", d.Trunk.Name, text.Names(landed)))
	}
	for _, row := range d.Worktrees {
		if row.Problem != "" {
			hints = append(hints, row.Name+": "+row.Problem)
		}
	}
	return hints
}
