package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/journal"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// An AwaitRequest is one await.
type AwaitRequest struct {
	Name string
	// Landed waits for the landing, and not merely for a receipt.
	Landed bool
	// Timeout is zero for none.
	Timeout time.Duration
}

// Awaited is the `data` of await: the task as it was last seen.
type Awaited struct {
	Branch string `json:"branch"`
	Commit git.ID `json:"commit"`
	State  State  `json:"state"`
}

// A waiter is the state of one AwaitRequest.
type waiter struct {
	AwaitRequest
	Awaited
	project  *project.Project
	progress result.Progress
	// label is the task's situation when it was last seen.
	label string
	// hadWork says that Commit was not on the trunk when it was seen.
	hadWork bool
	// earlier are the landings from before the wait, which may be of an older task of that name.
	earlier []journal.Entry
}

// Await waits until a task is green or has landed. A task that has landed counts as green.
func Await(ctx context.Context, p *project.Project, request AwaitRequest, progress result.Progress) (result.Result, error) {
	w := &waiter{AwaitRequest: request, project: p, progress: progress, earlier: journal.Read(p.Repo.Admin)}
	r := result.Result{Data: &w.Awaited}
	err := w.begin(ctx)
	if err == nil && w.State != Landed {
		err = Follow(ctx, w.project, w.Timeout, func() (bool, error) { return w.check(ctx) })
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return r, result.Fail(result.WaitTimedOut, "after %s, the state of %s is still: %s", text.Duration(w.Timeout), w.Name, w.label).
			Next("See what it waits for: git discern status %s", text.ShellQuote(w.Name))
	case err != nil:
		return r, err
	case w.State == Landed:
		r.Message = w.Branch + " has landed."
	default:
		r.Message = fmt.Sprintf("%s is green at %s.", w.Branch, w.Commit.Short())
	}
	return r, nil
}

// begin finds the task's branch, which may have landed and gone already.
func (w *waiter) begin(ctx context.Context) error {
	fleet, err := tasks.ListInPlace(ctx, w.project)
	if err != nil {
		return err
	}
	task, err := fleet.FindBranch(ctx, w.Name)
	if result.Is(err, result.UnknownName) && w.landedAs(w.earlier, func(e journal.Entry) bool { return fleet.Means(w.Name, e.Branch, e.Path) }) {
		return nil
	} else if err != nil {
		return err
	}
	if w.Branch = task.Branch; w.Branch == "" {
		w.Branch, _ = git.Borrowing(task.Admin)
	}
	if task.Branch = w.Branch; task.Admin == w.project.Repo.Admin && !task.Main {
		w.project = w.project.Outside() // This folder goes when the task lands.
	}
	return cmp.Or(fleet.Trunk.Need(), tasks.NeedBranch(task), needTask(fleet, task, "await"))
}

// landedAs takes the task for landed if the last of its landings still stands.
func (w *waiter) landedAs(landings []journal.Entry, isIt func(journal.Entry) bool) bool {
	for _, landing := range slices.Backward(landings) {
		if isIt(landing) {
			if landing.UndoneBy == "" && !landing.Partial {
				w.Awaited = Awaited{landing.Branch, landing.Head, Landed}
			}
			break
		}
	}
	return w.State == Landed
}

// check looks at the task once, and reports whether the wait is over.
func (w *waiter) check(ctx context.Context) (over bool, err error) {
	fleet, err := tasks.List(ctx, w.project)
	if err != nil {
		return false, err
	}
	task, err := fleet.OfBranch(ctx, w.Branch)
	if err != nil {
		return false, err
	}
	if task.Path == "" && task.Commit == "" {
		return true, w.explainAbsence(ctx, fleet)
	}
	v, err := newView(ctx, fleet, []git.Worktree{task})
	if err != nil {
		return false, err
	}
	row := v.rowOf(ctx, task)
	if row.Branch == w.Branch {
		w.Commit, w.hadWork = row.Head, row.Task.HasOwnWork()
	}
	hasNoEdits := row.Clean || row.Situation == beingLanded
	switch w.State = row.State; {
	case row.Task.Landed && hasNoEdits:
		w.State = Landed
		return true, nil
	case !w.Landed && row.Task.Ready:
		return true, nil
	case !w.Landed && (task.Path == "" || row.Situation == folderGone) && !row.Task.Landed:
		return true, w.dropped("has no worktree, so it cannot earn a receipt")
	case row.Label != w.label:
		w.label = row.Label
		w.progress.Note(fmt.Sprintf("Waiting for %s: %s", w.Name, w.label))
	}
	return false, nil
}

// explainAbsence is nil if the branch went because it had landed.
func (w *waiter) explainAbsence(ctx context.Context, fleet *tasks.Fleet) error {
	isNew := func(e journal.Entry) bool { return e.Branch == w.Branch && !slices.ContainsFunc(w.earlier, e.Is) }
	if w.landedAs(journal.Read(w.project.Repo.Admin), isNew) {
		return nil
	}
	if w.hadWork {
		if landed, err := fleet.IsLanded(ctx, git.Worktree{Branch: w.Branch, Commit: w.Commit}); landed || err != nil {
			w.State = Landed
			return err
		}
	}
	return w.dropped("was dropped, and did not land")
}

func (w *waiter) dropped(what string) error {
	return result.Fail(result.TaskDropped, "%s %s", w.Name, what).Next("See the tasks that are left: git discern status --all")
}
