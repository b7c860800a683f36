package landing

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// An intent is the part of a landing that is decided and not yet done. The next
// accept finishes it, if this one is killed.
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

// Underway names the branches that are being landed. If no command is at work
// on them, the landing was cut short. It writes nothing.
func Underway(admin adminstate.Dirs) (branches []string, cutShort bool) {
	if holder, held := locks.HolderOf(admin, adminstate.LandingLock); held {
		return holder.About, false
	}
	left, _ := record.Read[intent](admin.Path(adminstate.LandingIntent))
	if left.Move == nil {
		return nil, false
	}
	return namesOf(left.Move.Branches), true
}

func (t *trunk) intentPath() string { return t.project.Repo.Admin.Path(adminstate.LandingIntent) }

func (t *trunk) saveIntent() error {
	t.intent.Trunk = t.name()
	return record.Write(t.intentPath(), t.intent)
}

func (t *trunk) noteLanded(ctx context.Context, branches []*branch) error {
	if len(branches) == 0 {
		return nil
	}
	for _, b := range branches {
		t.report.data.Landed = append(t.report.data.Landed, b.Name)
		t.fleet.ChildrenOf(ctx, b.Name, b.Commit).RecordParentEnd(t.tip)
	}
	t.intent.Landed = append(t.intent.Landed, branches...)
	return t.saveIntent()
}

// resume takes up what a killed landing left, and reads the trunk afresh,
// since it may have moved during the wait for the lock.
func (t *trunk) resume(ctx context.Context) error {
	left, err := record.Read[intent](t.intentPath())
	if errors.Is(err, record.ErrNewer) {
		return result.Fail(result.DamagedState, "a landing is unfinished, and %v", err).Next("Finish it with that release: git discern accept")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		t.project.Repo.AwaitChanges(ctx)
	}
	if err := t.read(ctx); err != nil {
		return err
	}
	if left.Trunk != "" && left.Trunk != t.name() {
		return result.Fail(result.Busy, "a landing on %s is unfinished", left.Trunk).Next("Finish it first: DISCERN_TRUNK=%s git discern accept --all", left.Trunk)
	}
	for _, b := range left.Landed {
		t.report.data.Landed = append(t.report.data.Landed, b.Name)
	}
	left.Batch = cmp.Or(left.Batch, left.Previous) // An earlier release stored none.
	t.intent = left
	for _, step := range journal.Read(t.project.Repo.Admin) {
		if slices.ContainsFunc(left.Landed, func(b *branch) bool { return b.Commit == step.Head && b.Name == step.Branch && step.UndoneBy == "" }) {
			t.report.data.Branches = append(t.report.data.Branches, Arrival{Branch: step.Branch, Head: step.Head, Commit: step.Commit})
		}
	}
	if left.Move == nil {
		return nil
	}
	t.executor.Progress.Note("Finishing a landing that was cut short")
	if t.tip == left.Move.Old {
		return t.move(ctx, left.Move)
	}
	moved, err := t.project.Repo.Contains(ctx, t.tip, left.Move.New)
	if err != nil {
		return err
	}
	if moved {
		return t.completeMove(ctx, left.Move)
	}
	t.intent.Move, t.intent.Previous, t.intent.Batch = nil, "", "" // The trunk has gone another way since.
	return nil
}
