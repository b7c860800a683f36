package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree/merging"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// mostPatchBytes is where --diff stops.
const mostPatchBytes = 16 << 20

// Reviewed is the `data` of review: all that a landing of Commit would bring.
type Reviewed struct {
	Row
	Commit git.ID `json:"commit"`
	// Base is where the changes begin.
	Base git.ID `json:"base"`
	// Commits and Files are what a landing would bring.
	Commits []git.LogEntry   `json:"commits"`
	Files   []git.FileChange `json:"files"`
	Deleted []string         `json:"deleted"`
	// Merges says whether it merges with the trunk.
	Merges bool `json:"merges"`
	// ApprovalNeeded says that only `accept NAME@COMMIT` lands it.
	ApprovalNeeded bool `json:"approval_needed"`
	// Approval is the line that lands exactly this commit, if that is the next action.
	Approval string `json:"approval,omitempty"`
	Diff     string `json:"diff,omitempty"`
}

// Review shows one task. It reads the branch once, so all that it says is of one commit.
func Review(ctx context.Context, p *project.Project, name string, withDiff bool) (result.Result, *Reviewed, error) {
	fleet, err := tasks.ListInPlace(ctx, p)
	if err != nil {
		return result.Result{}, nil, err
	}
	w, err := find(ctx, fleet, name)
	if err = cmp.Or(err, fleet.Trunk.Need(), needTask(fleet, w, "review")); err != nil {
		return result.Result{}, nil, err
	}
	v, err := newView(ctx, fleet, []git.Worktree{w})
	if err != nil {
		return result.Result{}, nil, err
	}
	if v.flagsProblem != nil {
		return result.Result{}, nil, v.flagsProblem
	}
	row := v.rowOf(ctx, w)
	if row.Task.Standing.Base == "" {
		return result.Result{}, nil, fleet.NoSharedHistory(cmp.Or(w.Branch, "HEAD"))
	}
	data := &Reviewed{
		Row: *row, Commit: row.Head, Base: row.Task.All.Span().From, Deleted: []string{}, Merges: len(row.Conflicts) == 0,
		ApprovalNeeded: v.rules.NeedApproval(row.Flags) && !v.byPullRequest(),
	}
	r := result.Result{Data: data}
	read := func(view *git.Repo) (err error) {
		r.Hints, err = data.readChanges(ctx, view, withDiff)
		return err
	}
	if row.Task.NeedsMerge() {
		err = merging.WithoutWriting(p.Repo, read)
	} else {
		err = read(p.Repo)
	}
	if err != nil {
		return r, nil, err
	}
	r.Message = fmt.Sprintf("%s at %s: %s; %s, %s, %s.", row.Name, row.Head.Short(), row.Label,
		text.Count(len(data.Commits), "commit"), text.Count(len(data.Files), "file"), text.Count(len(row.Flags), "flag"))
	v.closeReview(ctx, row, data, &r)
	return r, data, nil
}

func needTask(fleet *tasks.Fleet, w git.Worktree, verb string) error {
	if w.Bare || w.Branch == fleet.Trunk.Name {
		return result.Fail(result.OnTrunk, "%s takes a task, and %s is the trunk", verb, fleet.Trunk.Name).
			Next("Name one of those that this lists: git discern status --all")
	}
	return nil
}

func (d *Reviewed) readChanges(ctx context.Context, view *git.Repo, withDiff bool) (hints []string, err error) {
	commits, err := view.Describe(ctx, d.Task.All.Commits)
	if err != nil {
		return nil, err
	}
	span, _, err := d.Task.MergedSpans(ctx, view)
	if err != nil {
		return nil, err
	}
	files, err := view.FileChanges(ctx, []git.Span{span})
	if err != nil {
		return nil, err
	}
	d.Commits, d.Files, d.LinesAdded, d.LinesRemoved = result.List(commits), result.List(files[0]), 0, 0
	for _, file := range d.Files {
		d.LinesAdded, d.LinesRemoved = d.LinesAdded+file.Added, d.LinesRemoved+file.Removed
		if file.Status == git.Deleted {
			d.Deleted = append(d.Deleted, file.Path)
		}
	}
	if !withDiff {
		return nil, nil
	}
	var whole bool
	if d.Diff, whole, err = view.Patch(ctx, span, mostPatchBytes); err == nil && !whole {
		hints = append(hints, fmt.Sprintf("The patch is cut off at 16 MiB. To see it all: git diff %s %s", d.Base.Short(), d.Commit.Short()))
	}
	return hints, err
}

// closeReview ends with the line that lands the commit, unless that is known to fail.
func (v *view) closeReview(ctx context.Context, row *Row, data *Reviewed, r *result.Result) {
	ofCommit := *row
	ofCommit.Situation, _ = v.judgeCommit(ctx, row)
	if !row.Clean && row.Problem == "" {
		r.Hints = append(r.Hints, "Not committed, so not shown: "+text.Names(row.Uncommitted)+". A task lands only when its worktree is clean.")
	}
	if task := row.Task; len(task.LeftOut) > 0 {
		r.Hints = append(r.Hints, "Left out, so not shown: "+task.DescribeLeftOut()+".")
	}
	switch situation := ofCommit.Situation; {
	case row.Operation != "" || row.Branch == "":
		r.NextAction = row.NextAction
	case situation == red || situation == rejected && row.Trunk.Behind == 0:
		r.NextAction = v.fleet.StepIn(row.Task.Worktree, "mend that and commit it, then run", "git discern done")
	case v.byPullRequest() || !slices.Contains([]Situation{ungated, unreviewed, landable}, situation):
		r.NextAction = v.advise(ctx, &ofCommit)
	default:
		if first := v.beforeLanding(nil); first != "" {
			r.Hints = append(r.Hints, first)
		}
		data.Approval = review.ApprovalCommand(v.fleet.ShortestName(row.Task.Worktree), row.Head, row.Flags)
		r.NextAction = data.Approval
	}
}
