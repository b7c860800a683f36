package landing

import (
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
	// Undone keeps an undo that is run again from going one landing further back.
	Undone []journal.Entry `json:"undone,omitempty"`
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

func (l *lander) intentPath() string { return l.project.Repo.Admin.Path(adminstate.LandingIntent) }

func (l *lander) saveIntent() error {
	l.intent.Trunk = l.data.Trunk
	return record.Write(l.intentPath(), l.intent)
}

func (l *lander) noteLanded(ctx context.Context, branches []*branch) error {
	if len(branches) == 0 {
		return nil
	}
	for _, b := range branches {
		l.data.Landed = append(l.data.Landed, b.Name)
		l.fleet.ChildrenOf(ctx, b.Name, b.Commit).RecordParentEnd(l.tip)
	}
	l.intent.Landed = append(l.intent.Landed, branches...)
	return l.saveIntent()
}

// resume takes up what a killed landing left, and reads the trunk afresh,
// since it may have moved during the wait for the lock.
func (l *lander) resume(ctx context.Context) error {
	left, err := record.Read[intent](l.intentPath())
	if errors.Is(err, record.ErrNewer) {
		return result.Fail(result.DamagedState, "a landing is unfinished, and %v", err).Next("Finish it with that release: git discern accept")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		l.project.Repo.AwaitChanges(ctx)
	}
	if err := l.readTrunk(ctx); err != nil {
		return err
	}
	if left.Trunk != "" && left.Trunk != l.data.Trunk {
		return result.Fail(result.Busy, "a landing on %s is unfinished", left.Trunk).Next("Finish it first: DISCERN_TRUNK=%s git discern accept --all", left.Trunk)
	}
	for _, b := range left.Landed {
		l.data.Landed = append(l.data.Landed, b.Name)
	}
	l.intent = left
	for _, step := range journal.Read(l.project.Repo.Admin) {
		if slices.ContainsFunc(left.Landed, func(b *branch) bool { return b.Commit == step.Head && step.Batch == left.Previous }) {
			l.data.Branches = append(l.data.Branches, Arrival{Branch: step.Branch, Head: step.Head, Commit: step.Commit})
		}
	}
	if left.Move == nil {
		return nil
	}
	l.gate.Executor.Progress.Note("Finishing a landing that was cut short")
	if l.tip == left.Move.Old {
		return l.moveTrunk(ctx, left.Move)
	}
	moved, err := l.project.Repo.Contains(ctx, l.tip, left.Move.New)
	if err != nil {
		return err
	}
	if moved {
		return l.completeMove(ctx, left.Move)
	}
	l.intent.Move, l.intent.Previous = nil, "" // The trunk has gone another way since.
	return nil
}
