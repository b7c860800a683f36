package landing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A move takes the trunk to a commit that has a receipt.
type move struct {
	Old      git.ID           `json:"old"`
	New      git.ID           `json:"new"`
	Receipt  *receipt.Receipt `json:"receipt"`
	Branches []*branch        `json:"branches"`
	// Steps go into the journal. Those of an undo say what took them back.
	Steps   []journal.Entry `json:"steps,omitempty"`
	Carried []string        `json:"carried,omitempty"`

	// trunk is the branch that moves, and changes are what that does to its files.
	trunk   string
	changes []git.Change
}

func (m *move) isUndo() bool { return len(m.Steps) > 0 && m.Steps[0].UndoneBy != "" }

// reason is the move's line in the trunk's reflog.
func (m *move) reason() string {
	if m.isUndo() {
		return "discern undo: " + strings.Join(branchesOf(m.Steps), ", ")
	}
	return "discern accept: " + strings.Join(slices.Concat(m.Carried, namesOf(m.Branches)), ", ")
}

// inspectCheckouts returns the worktrees that have the trunk checked out. It refuses a move that would disturb
// anything there, and probes that its files can be written. objects is where the new commit is found.
func (t *trunk) inspectCheckouts(ctx context.Context, objects *git.Repo, m *move) (checkouts []*git.Repo, err error) {
	for _, w := range t.fleet.All {
		if borrowed, operation := git.Borrowing(w.Admin); borrowed == t.name() {
			return nil, midway(borrowed, operation, w.Path)
		}
	}
	if m.changes == nil {
		if m.changes, err = objects.Diff(ctx, m.Old, m.New); err != nil {
			return nil, err
		}
	}
	for _, w := range t.fleet.On(t.name()) {
		repo, err := t.fleet.Open(ctx, w)
		if err != nil {
			return nil, err
		}
		if operation := repo.Operation(); operation != "" {
			return nil, midway(w.Branch, operation, w.Path)
		}
		tree, err := snapshot.Scan(ctx, repo)
		if err != nil {
			return nil, err
		}
		if obstacles := tree.Obstacles(m.changes); len(obstacles) > 0 {
			return nil, result.Fail(result.TrunkBlocked, "landing would overwrite %s in %s", text.Names(obstacles), w.Path).
				Next("Commit those files or move them away, then run the command again.")
		}
		if !t.dryRun {
			if err := effect.Probe(worktree.CheckoutTargets(w, git.Paths(m.changes))...); err != nil {
				return nil, err
			}
		}
		checkouts = append(checkouts, repo)
	}
	return checkouts, nil
}

func midway(trunk, operation, path string) error {
	return result.Fail(result.TrunkBlocked, "%s is in the middle of a %s in %s", trunk, operation, path).
		Next("Finish or abort it there, then run the command again.")
}

// move locks the ref at its old value, records the intent, updates the checkout, and moves the
// ref last. If that fails, it puts the checkout back. From here on an interrupt has to wait.
func (t *trunk) move(ctx context.Context, m *move) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.Receipt == nil || m.Receipt.Commit != m.New {
		return errors.New("the trunk was about to move to a commit with no receipt")
	}
	ctx, m.trunk = context.WithoutCancel(ctx), t.name()
	ref := t.fleet.Trunk.Ref()
	err := t.project.Repo.Common().MoveRef(ctx, ref, m.Old, m.New, m.reason(), func() error {
		return t.switchCheckouts(ctx, m)
	})
	if err != nil {
		// Git may fail after it has moved the ref, as when it is killed in a hook.
		switch now, _ := t.project.Repo.Common().Resolve(ctx, ref); {
		case t.intent.Move == m && now == m.New:
		case t.intent.Move == m:
			return t.giveUp(ctx, m, err)
		case errors.Is(err, git.ErrRefMoved) && now != m.Old:
			return result.Fail(result.TrunkMoved, "%s moved to %s while the gate ran, so the candidate is out of date",
				t.name(), now.Short()).Next("Run the command again.")
		default:
			return err
		}
	}
	t.setTip(m.New)
	return t.completeMove(ctx, m)
}

// switchCheckouts runs while the trunk's ref is locked.
func (t *trunk) switchCheckouts(ctx context.Context, m *move) (err error) {
	// A worktree may have changed its branch while the gate ran.
	if t.fleet.All, err = t.project.Repo.Worktrees(ctx); err != nil {
		return err
	}
	checkouts, err := t.inspectCheckouts(ctx, t.project.Repo, m)
	if err != nil {
		return err
	}
	before := t.intent
	t.intent.Move, t.intent.Previous, t.intent.Batch = m, cmp.Or(before.Previous, m.Old), cmp.Or(before.Batch, m.Old)
	if err := t.saveIntent(); err != nil {
		t.intent = before
		return err
	}
	for _, repo := range checkouts {
		if err := repo.RefreshFlagged(ctx, git.Paths(m.changes)); err != nil {
			return err
		}
		if err := repo.SwitchTree(ctx, m.Old, m.New); err != nil {
			return err
		}
	}
	return nil
}

// handOver gives the trunk's checkout the receipt, which makes a push instant,
// and says if its submodules are left behind, as they are by a plain merge.
func (t *trunk) handOver(w git.Worktree, m *move) {
	handed := *m.Receipt
	// On the trunk a commit is its own base.
	handed.Base, handed.TrunkTip, handed.GateChanges, handed.AllowLooser = m.New, m.New, nil, nil
	if authority, err := effect.ProbeReceipts(w.Admin); err == nil {
		_ = handed.Write(authority, adminstate.GateReceipt)
	}
	isFile := func(change git.Change) bool { return change.NewMode != git.ModeSubmodule }
	moved := git.Paths(slices.DeleteFunc(slices.Clone(m.changes), isFile))
	if len(moved) > 0 {
		t.report.Hints = append(t.report.Hints, "The landing moved the submodule "+strings.Join(moved, ", ")+". Push its commit if need be, then in "+
			w.Path+" run: git submodule update --init --recursive")
	}
}

// An unfinishedError stopped what follows a move of the trunk. The landing stands, and its intent stays.
type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() error { return e.error }

func (e unfinishedError) hint() string {
	return "The trunk has moved, but what follows is unfinished: " + result.AsFailure(e.error).Message +
		". Once that is mended, run the same command again."
}

// completeMove is all that follows once the ref has moved.
func (t *trunk) completeMove(ctx context.Context, m *move) error {
	if m.isUndo() {
		t.intent.Undone = m.Steps
	} else {
		for i := range m.Steps {
			m.Steps[i].Trunk, m.Steps[i].Batch, m.Steps[i].At = m.trunk, t.intent.Batch, time.Now().UTC()
		}
		t.outcome.steps, t.outcome.carried = append(t.outcome.steps, m.Steps...), append(t.outcome.carried, m.Carried...)
		t.noteLanded(m.Branches)
	}
	if err := t.recordMove(ctx, m); err != nil {
		return unfinishedError{err}
	}
	return nil
}

func (t *trunk) recordMove(ctx context.Context, m *move) error {
	for _, w := range t.fleet.On(m.trunk) {
		if t.tip == m.New {
			t.handOver(w, m)
		}
	}
	if len(m.Steps) > 0 {
		if err := journal.Put(t.project.Repo.Admin, m.Steps); err != nil {
			return err
		}
	}
	if err := m.Receipt.Attach(ctx, t.project.Repo.Common()); git.IsDiskFull(err) {
		return err
	} else if err != nil {
		t.report.hint("The receipt could not be attached as a note: " + err.Error())
	}
	t.intent.Move = nil
	return t.saveIntent()
}
