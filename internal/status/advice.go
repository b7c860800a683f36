package status

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// advise says what comes next for one row. Its command can be pasted where
// status ran, so for another worktree it names that.
func (v *view) advise(ctx context.Context, r *Row) string {
	w, name := r.Task.Worktree, v.nameOf(r)
	switch r.Situation {
	case cutShort:
		return "Finish the landing that was cut short: git discern accept " + name
	case beingLanded:
		return "Wait for the landing: git discern await " + name + " --landed"
	case folderGone:
		return "If you moved the folder, run `git worktree repair` there. Otherwise clean up with: git discern worktree prune"
	case broken:
		return v.fleet.StepIn(w, "mend what cannot be read. To see it", "git discern doctor")
	case running:
		return v.fleet.StepIn(w, "wait for the run that is under way, and take its result", "git discern done")
	case resolving:
		return v.fleet.StepIn(w, fmt.Sprintf("resolve the conflicts and run `git %s --continue`. To see them", r.Operation), "git diff")
	case midway:
		return v.fleet.StepIn(w, fmt.Sprintf("undo the %[1]s with `git %[1]s --abort`, or finish it", r.Operation), "git "+r.Operation+" --continue")
	case editing:
		return v.fleet.StepIn(w, "check your edits with `git discern prepare`, commit them, then run", "git discern done")
	case landed:
		return v.adviseLanded(r)
	case undone:
		return v.fleet.StepIn(w, "mend it and commit, and all of it can land again. Then run", "git discern done")
	case unclear:
		return result.AsFailure(r.Task.Unclear).NextAction
	case conflicting, rejected, unstacked:
		return v.adviseUpdate(r)
	case red:
		return v.adviseMending(r)
	case ungated:
		return v.fleet.StepIn(w, "run the gate", "git discern done")
	case detached:
		return v.fleet.StepIn(w, "put the work on a branch, so that it can land", "git switch -c NAME")
	case unreviewed:
		return "Review " + r.Name + ": git discern review " + name
	case landable:
		return v.adviseLanding(ctx, []*Row{r})
	case pushable:
		return v.advisePush(ctx, r)
	case pushed:
		return "Once the pull request for " + r.Branch + " is merged, learn of that with: git fetch " + text.ShellQuote(v.remoteOf(ctx, r.Branch))
	}
	switch {
	case v.fleet.Trunk.Tip == "" && r.Head != "" && r.Situation == idle:
		return v.fleet.StepIn(w, "run the gate", "git discern done")
	case r.isTrunk() || w.Bare:
		return "Start a task: git discern start NAME"
	case r.Trunk.Behind > 0 && r.Parent == "":
		return v.fleet.StepIn(w, "catch up with "+v.fleet.Trunk.TipName(), "git discern update")
	}
	return v.fleet.StepIn(w, "make your change and commit it, then run", "git discern done")
}

func (v *view) nameOf(r *Row) string { return text.ShellQuote(v.fleet.ShortestName(r.Task.Worktree)) }

func (v *view) isHere(w git.Worktree) bool { return w.Admin == v.fleet.Project.Repo.Admin }

func (v *view) adviseLanded(r *Row) string {
	has := r.Trunk.Name + " has these changes. "
	switch w := r.Task.Worktree; {
	case w.Path == "":
		return has + "Delete the branch with: git branch -D " + text.ShellQuote(r.Branch)
	case w.Main:
		return v.fleet.StepIn(w, "go back to "+r.Trunk.Name+", which has these changes", "git switch "+text.ShellQuote(r.Trunk.Name))
	case v.isHere(w):
		return has + "Remove the worktree with: git discern worktree drop"
	}
	return has + "Remove the worktree with: git discern worktree drop " + v.nameOf(r)
}

// adviseMending does not name `done`, which would fail until something changes.
func (v *view) adviseMending(r *Row) string {
	if r.isTrunk() {
		return r.Trunk.Name + " is red. Mend it in a task: git discern start NAME"
	}
	return "Mend what failed in " + r.Name + ", commit, and run `git discern done`. To see the failure: git discern review " + v.nameOf(r)
}

// adviseUpdate starts at the foot of a stack, since a child takes the trunk in through its parent.
func (v *view) adviseUpdate(r *Row) string {
	if r.Task.Standing.Behind == 0 && r.Situation == rejected {
		return v.adviseMending(r)
	}
	w, source := v.fleet.FirstToUpdate(r.Task.Work)
	if v.byPullRequest() && w.HoldsOthers() {
		return v.fleet.StepIn(w.Worktree, "put the task's own commits on "+source, "git discern update --rebase")
	}
	if r.Situation == rejected {
		return v.fleet.StepIn(w.Worktree, "take in "+source+", and mend what then fails", "git discern update")
	}
	return v.fleet.StepIn(w.Worktree, "take in "+source+", and resolve the conflicts", "git discern update")
}

func (v *view) advisePush(ctx context.Context, r *Row) string {
	remote := v.remoteOf(ctx, r.Branch)
	if remote == "" {
		return "This project lands by pull request, but there is no remote to push to. Add one with `git remote add`."
	}
	branch, repo := text.ShellQuote(r.Branch), v.fleet.Project.Repo
	was := v.pushedCommit(ctx, r.Branch)
	if was == "" {
		return "Push " + r.Name + ", and open a pull request: git push --set-upstream " + text.ShellQuote(remote) + " " + branch
	}
	if follows, _ := repo.Contains(ctx, r.Head, was); follows {
		return "Push the new commits of " + r.Name + ": git push " + text.ShellQuote(remote) + " " + branch
	}
	// Only what this branch itself once held may be pushed over.
	if held, _ := repo.ReflogCommits(ctx, git.BranchRefs+r.Branch); slices.Contains(held, was) {
		return fmt.Sprintf("Push %s, which was rewritten: git push --force-with-lease=%s %s %s",
			r.Name, text.ShellQuote(r.Branch+":"+string(was)), text.ShellQuote(remote), branch)
	}
	return v.fleet.StepIn(r.Task.Worktree, "take in what others pushed to the branch", "git merge --no-edit "+text.ShellQuote(remote+"/"+r.Branch))
}

// adviseOwner picks, of all that is to be done in the fleet, what comes first.
func (v *view) adviseOwner(ctx context.Context, here *Row) string {
	if v.wasCutShort && len(v.in(cutShort)) == 0 {
		return landing.AdviseFinishing(v.underway)
	}
	if here.Situation == running || here.Operation != "" {
		return here.NextAction
	}
	if ready := v.in(landable); len(ready) > 0 && len(v.in(cutShort)) == 0 {
		return v.adviseLanding(ctx, ready)
	}
	for _, situation := range []Situation{cutShort, unreviewed, pushable} {
		if rows := v.parentsFirst(v.in(situation)); len(rows) > 0 {
			return rows[0].NextAction
		}
	}
	if here.WaitsFor != "" {
		return here.NextAction
	}
	for _, situation := range []Situation{
		ungated, unclear, unstacked, conflicting, rejected, red, resolving, beingLanded,
	} {
		if rows := v.parentsFirst(v.in(situation)); len(rows) > 0 {
			return rows[0].NextAction
		}
	}
	if slices.ContainsFunc(v.in(landed), func(r *Row) bool { return !r.Task.Main }) {
		return "Remove the tasks that have landed: git discern worktree drop --landed"
	}
	if rows := v.in(pushed); len(rows) > 0 {
		return rows[0].NextAction
	}
	return here.NextAction
}

func (v *view) parentsFirst(rows []*Row) []*Row {
	return tasks.ParentsFirst(rows, func(r *Row) *tasks.Work { return r.Task.Work })
}

func (v *view) hints(shown *Row) (hints []string) {
	trunk := v.fleet.Trunk
	if err := trunk.Need(); err != nil && shown.Head != "" {
		hints = append(hints, text.Sentence(err.Error())+" "+trunk.Remedy(false))
	}
	if shown.Trunk.Behind > 0 && slices.Contains([]Situation{editing, ungated, landable}, shown.Situation) &&
		shown.Trunk.Ahead > 0 && !shown.isTrunk() && !shown.Landed && shown.Parent == "" && v.isHere(shown.Task.Worktree) && !v.byPullRequest() {
		hints = append(hints, trunk.TipName()+" has moved on, so landing gates the merge. To merge it in here first: git discern update")
	}
	if task := shown.Task; len(task.LeftOut) > 0 && task.Unclear == nil {
		hints = append(hints, fmt.Sprintf("%s holds %s, which will not land with it. %s",
			shown.Name, task.DescribeLeftOut(), task.AdviseLeftOut()))
	}
	if own := v.fleet.Project.Config.Repository.Trunk; own != "" && own != trunk.Name {
		hints = append(hints, fmt.Sprintf("This worktree's config names %s as the trunk, but %s is. "+
			"Only DISCERN_TRUNK or the default branch's config can name another.", own, trunk.Name))
	}
	if v.wasCutShort {
		hints = append(hints, landing.CutShort)
	}
	if v.flagsProblem != nil {
		hints = append(hints, "The flags are not known: "+v.flagsProblem.Error())
	}
	if gone := namesOf(slices.DeleteFunc(v.in(folderGone), func(r *Row) bool { return r == shown })); len(gone) > 0 {
		hints = append(hints, "The folder of "+text.Names(gone)+" is gone. If you moved it, run `git worktree repair` there. "+
			"Otherwise clean up with: git discern worktree prune")
	}
	standing := slices.DeleteFunc(v.in(landed), func(r *Row) bool { return r == shown })
	if names := namesOf(standing); len(names) > 0 {
		hints = append(hints, fmt.Sprintf("%s has the changes of %s. Clean up with: git discern worktree drop --landed", trunk.Name, text.Names(names)))
	}
	for _, row := range v.in(broken) {
		hints = append(hints, row.Name+": "+row.Problem)
	}
	return hints
}
