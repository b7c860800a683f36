package landing

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
	"github.com/git-discern/git-discern/internal/worktree/tasks"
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
}

func (m *move) isUndo() bool { return len(m.Steps) > 0 && m.Steps[0].UndoneBy != "" }

// reason is the move's line in the trunk's reflog.
func (m *move) reason() string {
	if m.isUndo() {
		return "discern undo: " + strings.Join(branchesOf(m.Steps), ", ")
	}
	return "discern accept: " + strings.Join(slices.Concat(m.Carried, namesOf(m.Branches)), ", ")
}

// A checkout is a worktree that has the trunk checked out.
type checkout struct {
	repo *git.Repo
	// arrived are files that a move which was cut short has already put there.
	arrived []string
	// cutShort are files of which such a move wrote only the start, or nothing.
	cutShort []string
	// changing are the files that the move has yet to write or remove.
	changing []string
}

// inspectCheckouts refuses a move that would disturb anything, and probes that
// its files can be written. objects is where the new commit is found.
func (t *trunk) inspectCheckouts(ctx context.Context, objects *git.Repo, m *move, resumed bool) (checkouts []checkout, err error) {
	fleet, err := tasks.List(ctx, t.project)
	if err != nil {
		return nil, err
	}
	name := fleet.Trunk.Name
	for _, w := range fleet.All {
		if borrowed, operation := git.Borrowing(w.Admin); borrowed == name {
			return nil, midway(name, operation, w.Path)
		}
	}
	changes, err := objects.Diff(ctx, m.Old, m.New)
	if err != nil {
		return nil, err
	}
	for _, w := range fleet.On(name) {
		each, err := inspectCheckout(ctx, w, changes, resumed)
		if err == nil && !t.dryRun {
			err = effect.Probe(worktree.CheckoutTargets(w, git.Paths(changes))...)
		}
		if err != nil {
			return nil, err
		}
		checkouts = append(checkouts, each)
	}
	return checkouts, nil
}

func inspectCheckout(ctx context.Context, w git.Worktree, changes []git.Change, resumed bool) (c checkout, err error) {
	if c.repo, err = git.Open(ctx, w.Path); err != nil {
		return c, err
	}
	if operation := c.repo.Operation(); operation != "" {
		return c, midway(w.Branch, operation, w.Path)
	}
	tree, err := snapshot.Scan(ctx, c.repo)
	if err != nil {
		return c, err
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool {
		arrived := resumed && tree.Holds(change)
		// A file that has become a folder goes from the index with its replacement.
		if arrived && (change.NewMode != 0 || len(tree.Below(change.Path+"/")) == 0) && tree.IsDirty(change.Path) {
			c.arrived = append(c.arrived, change.Path)
		}
		if resumed && !arrived && (change.OldMode == 0 || tree.IsDirty(change.Path)) && isCutShort(ctx, c.repo, change) {
			c.cutShort = append(c.cutShort, change.Path)
			return true
		}
		return arrived
	})
	if obstacles := tree.Obstacles(changes); len(obstacles) > 0 {
		return c, result.Fail(result.TrunkBlocked, "landing would overwrite %s in %s", text.Names(obstacles), w.Path).
			Next("Commit those files or move them away, then run the command again.")
	}
	c.changing = git.Paths(changes)
	return c, nil
}

// isCutShort recognises what Git leaves when the disk fills under it. Such a
// file holds nothing that its new version lacks.
func isCutShort(ctx context.Context, repo *git.Repo, change git.Change) bool {
	path := filepath.Join(repo.Root, change.Path)
	info, err := os.Lstat(path)
	if change.NewMode == 0 || change.NewMode == git.ModeSubmodule || err != nil || !info.Mode().IsRegular() {
		return errors.Is(err, fs.ErrNotExist) && change.OldMode != 0 && change.NewMode != 0
	}
	var whole bytes.Buffer
	start, err := os.ReadFile(path)
	return err == nil && repo.Smudge(ctx, change.Path, change.NewID, &whole) == nil && bytes.HasPrefix(whole.Bytes(), start)
}

func midway(trunk, operation, path string) error {
	return result.Fail(result.TrunkBlocked, "%s is in the middle of a %s in %s", trunk, operation, path).
		Next("Finish or abort it there, then run the command again.")
}

// move locks the ref at its old value, records the intent, updates the
// checkout, and moves the ref last. From here on an interrupt has to wait.
func (t *trunk) move(ctx context.Context, m *move) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.Receipt == nil || m.Receipt.Commit != m.New {
		return errors.New("the trunk was about to move to a commit with no receipt")
	}
	ctx, resumed := context.WithoutCancel(ctx), t.intent.Move == m
	err := t.project.Repo.Common().MoveRef(ctx, t.fleet.Trunk.Ref(), m.Old, m.New, m.reason(), func() error {
		checkouts, err := t.inspectCheckouts(ctx, t.project.Repo, m, resumed)
		if err != nil {
			return err
		}
		t.intent.Move, t.intent.Previous, t.intent.Batch = m, cmp.Or(t.intent.Previous, m.Old), cmp.Or(t.intent.Batch, m.Old)
		if err := t.saveIntent(); err != nil {
			return err
		}
		for _, each := range checkouts {
			for _, path := range each.cutShort {
				_ = os.Remove(filepath.Join(each.repo.Root, path)) // If it stays, Git refuses.
			}
			if err := each.repo.RefreshFlagged(ctx, each.changing); err != nil {
				return err
			}
			if err := each.repo.SwitchTree(ctx, m.Old, m.New, each.arrived); err != nil {
				return err
			}
		}
		return nil
	})
	if now, _ := t.project.Repo.Resolve(ctx, t.fleet.Trunk.Ref()); errors.Is(err, git.ErrRefMoved) && now != m.Old {
		return result.Fail(result.TrunkMoved, "%s moved to %s while the gate ran, so the candidate is out of date", t.name(), now.Short()).
			Next("Run the command again.")
	} else if err != nil {
		return err
	}
	t.setTip(m.New)
	return t.completeMove(ctx, m)
}

// handOver gives the trunk's checkout the receipt, which makes a push instant,
// and says if its submodules are left behind, as they are by a plain merge.
func (t *trunk) handOver(ctx context.Context, w git.Worktree, m *move) {
	handed := *m.Receipt
	// On the trunk a commit is its own base, and every scope gate counts.
	if !slices.ContainsFunc(handed.Jobs, func(job receipt.Job) bool { return !job.Outcome.Passed() }) {
		handed.Base, handed.TrunkTip, handed.GateChanges, handed.AllowLooser = m.New, m.New, nil, nil
	}
	if authority, err := effect.ProbeReceipts(w.Admin); err == nil {
		_ = handed.Write(authority, adminstate.GateReceipt)
	}
	changes, _ := t.project.Repo.Diff(ctx, m.Old, m.New)
	moved := git.Paths(slices.DeleteFunc(changes, func(change git.Change) bool { return change.NewMode != git.ModeSubmodule }))
	if len(moved) > 0 {
		t.report.Hints = append(t.report.Hints, "The landing moved the submodule "+strings.Join(moved, ", ")+". Push its commit if need be, then in "+
			w.Path+" run: git submodule update --init --recursive")
	}
}

// completeMove is all that follows once the ref has moved.
func (t *trunk) completeMove(ctx context.Context, m *move) error {
	for _, w := range t.fleet.On(t.fleet.Trunk.Name) {
		if t.tip == m.New {
			t.handOver(ctx, w, m)
		}
	}
	if err := m.Receipt.Attach(ctx, t.project.Repo.Common()); git.IsDiskFull(err) {
		return result.AsFailure(err).Next("%s has moved, but has no note yet. Free some space, then run the command again.", t.name())
	} else if err != nil {
		t.report.Hints = append(t.report.Hints, "The receipt could not be attached as a note: "+err.Error())
	}
	if err := t.noteSteps(m); err != nil {
		return err
	}
	t.intent.Move = nil
	if m.isUndo() {
		t.intent.Undone = m.Steps
		return t.saveIntent()
	}
	return t.noteLanded(ctx, m.Branches)
}

// noteSteps tells the journal and the result what each branch did to the trunk.
func (t *trunk) noteSteps(m *move) error {
	if len(m.Steps) == 0 {
		return nil
	}
	if !m.isUndo() {
		for i := range m.Steps {
			step := &m.Steps[i]
			step.Trunk, step.Batch, step.At = t.name(), t.intent.Batch, time.Now().UTC()
			t.report.data.Branches = append(t.report.data.Branches, Arrival{Branch: step.Branch, Head: step.Head, Commit: step.Commit})
		}
		t.report.data.Carried = append(t.report.data.Carried, m.Carried...)
	}
	return journal.Put(t.project.Repo.Admin, m.Steps)
}
