package landing

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An intent is what a landing has begun, for the next one to clear up if this one is killed. The point of no
// return is the move of the trunk's ref: what was begun before that is rolled back, and what follows is finished.
type intent struct {
	Trunk string `json:"trunk"`
	// Move is set from before the first file changes until the note is attached.
	Move *move `json:"move,omitempty"`
	// Landed have yet to be cleared away.
	Landed []*branch `json:"landed"`
	// Previous is where the trunk stood before the first move.
	Previous git.ID `json:"previous,omitempty"`
	// Asked are the branches of the accept that is under way, and Batch is where the trunk stood before its first move.
	Asked []string `json:"asked,omitempty"`
	Batch git.ID   `json:"batch,omitempty"`
	// Undone keeps an undo that is run again from going one landing further back.
	Undone []journal.Entry `json:"undone,omitempty"`
}

// beginBatch keeps another accept apart from a killed one, so that undo takes
// back only the later. The same accept, run again, goes on with its batch.
func (i *intent) beginBatch(branches []string) {
	if !slices.ContainsFunc(branches, func(name string) bool { return slices.Contains(i.Asked, name) }) {
		i.Batch = ""
	}
	i.Asked = branches
}

func hasIntent(admin adminstate.Dirs) bool {
	_, err := os.Lstat(admin.Path(adminstate.LandingIntent))
	return err == nil
}

// isCutShort reports whether a landing has left an intent, and no command is at work on it.
func isCutShort(admin adminstate.Dirs) bool {
	if !hasIntent(admin) {
		return false
	}
	_, isHeld := locks.HolderOf(admin, adminstate.LandingLock)
	return !isHeld
}

// CutShort tells of a landing that was killed.
const CutShort = "A landing was cut short. The next `git discern accept` or `undo` finishes it " +
	"if the trunk has moved, and otherwise rolls it back."

// AdviseFinishing repeats the command that was cut short, by the branches that Underway names.
func AdviseFinishing(branches []string) string {
	if len(branches) == 0 {
		return "Finish the undo that was cut short: git discern undo"
	}
	return "Finish the landing that was cut short: git discern accept " + text.ShellWords(branches)
}

// Underway names the branches that are being landed. If no command is at work
// on them, the landing was cut short. It writes nothing.
func Underway(admin adminstate.Dirs) (branches []string, cutShort bool) {
	if holder, held := locks.HolderOf(admin, adminstate.LandingLock); held {
		return holder.About, false
	}
	left, err := record.Read[intent](admin.Path(adminstate.LandingIntent))
	if branches = namesOf(left.Landed); left.Move != nil {
		branches = append(branches, namesOf(left.Move.Branches)...)
	}
	return branches, err == nil
}

func (t *trunk) intentPath() string { return t.project.Repo.Admin.Path(adminstate.LandingIntent) }

func (t *trunk) saveIntent() error {
	t.intent.Trunk = t.name()
	return record.Write(t.intentPath(), t.intent)
}

func (t *trunk) noteLanded(branches []*branch) {
	for _, b := range branches {
		t.outcome.landed = append(t.outcome.landed, b.Name)
		if b.Keep {
			t.fleet.RecordLanding(b.Name, t.tip)
		}
	}
	t.intent.Landed = append(t.intent.Landed, branches...)
}

// resume reads the trunk afresh, and takes up what a killed landing left. What
// cannot be put right is only told of, so that it never blocks another landing.
func (t *trunk) resume(ctx context.Context) error {
	if t.hasLostItsWorktree() {
		if err := t.moveHome(ctx); err != nil {
			return err
		}
	}
	left, err := record.Read[intent](t.intentPath())
	if errors.Is(err, record.ErrNewer) {
		return result.Fail(result.DamagedState, "a landing is unfinished, and %v", err).
			Next("Finish it with that release: git discern accept")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		t.project.Repo.AwaitChanges(ctx)
	}
	if err := t.list(ctx); err != nil {
		return err
	}
	left.Batch = cmp.Or(left.Batch, left.Previous) // An earlier release stored none.
	t.intent, t.outcome.landed = left, namesOf(left.Landed)
	for _, step := range journal.Read(t.project.Repo.Admin) {
		isIt := func(b *branch) bool { return b.Commit == step.Head && b.Name == step.Branch }
		if step.UndoneBy == "" && slices.ContainsFunc(left.Landed, isIt) {
			t.outcome.steps = append(t.outcome.steps, step)
		}
	}
	if left.Move != nil {
		left.Move.trunk = cmp.Or(left.Trunk, t.name())
		if err := t.resumeMove(ctx, left.Move); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			t.report.hint("A landing that was cut short could not be cleared up: " + result.AsFailure(err).Message)
		}
	}
	if left.Trunk != t.name() {
		t.intent.Previous, t.intent.Batch = "", ""
	}
	return t.readRules(ctx)
}

// asksAgainFor reports whether this command would land just what a move
// did, so that its gate need not be paid for twice.
func (t *trunk) asksAgainFor(ctx context.Context, m *move) bool {
	if t.isAsked == nil || m.trunk != t.name() {
		return false
	}
	for _, b := range m.Branches {
		ref := git.BranchRefs + b.Name
		if refs, _ := t.project.Objects.Refs(ctx, ref); refs[ref].ID != b.Commit || !t.isAsked(b) {
			return false
		}
	}
	return len(m.Branches) > 0
}

func (t *trunk) resumeMove(ctx context.Context, m *move) error {
	tip, err := t.project.Repo.Resolve(ctx, git.BranchRefs+m.trunk)
	if err != nil {
		return err
	}
	if tip == m.Old {
		t.executor.Progress.Note("Rolling back a landing that was cut short")
		if err := t.rollBack(ctx, m); err != nil || !t.asksAgainFor(ctx, m) {
			return err
		}
		return t.move(ctx, m)
	}
	// After a gc, the commit of a landing that never happened is gone.
	if hasMoved, _ := t.project.Repo.Contains(ctx, tip, m.New); !hasMoved {
		t.intent.Move, t.intent.Previous, t.intent.Batch = nil, "", "" // The trunk has gone another way since.
		return nil
	}
	t.executor.Progress.Note("Finishing a landing that was cut short")
	if m.changes, err = t.project.Repo.Diff(ctx, m.Old, m.New); err != nil {
		return err
	}
	return t.completeMove(ctx, m)
}
