package gate

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/staging"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// errNotTheIndex ends a staged run whose verdict may be about something other than the index.
var errNotTheIndex = errors.New("a job read a file that is not as it is staged")

// A site is where the jobs of a staged run run: in the worktree, or in a copy of its index.
type site struct {
	// index is nil unless the run is staged.
	index *view.Checkout
	// copy is nil for the worktree.
	copy *staging.Copy
	// strays has the new files that the fixers made, and that the commit does not get.
	strays []string
	// dropped has the files that a fixer changed in the copy before it failed.
	dropped []string
}

func (r *run) stagesFixes() bool {
	if !r.request.Staged || r.request.FailIfFixed {
		return false
	}
	return r.request.StageFixes || r.start.Config.Gate.StageFixes
}

// place moves a staged run that has to run a job to the worktree, or to a copy of the index.
func (r *run) place(ctx context.Context) (err error) {
	if r.start.Staging == nil {
		return nil
	}
	if r.index = r.start; !r.forecast.HasToRun() {
		return nil
	}
	there := r.index.OnDisk()
	if !r.mayRunIn(there) {
		if there, err = r.openCopy(ctx); err != nil {
			return err
		}
	}
	r.start = there
	r.moveTo(ctx, there)
	r.predict()
	return nil
}

// mayRunIn reports whether the jobs are expected to do with the worktree's files just what they would with the index.
// deliverStaged makes sure that they did.
func (r *run) mayRunIn(onDisk *view.Checkout) bool {
	if r.request.needsCopy {
		return false
	}
	differs := len(r.index.Staging.Unstaged) > 0
	for _, node := range r.plan.Nodes {
		if r.forecast.Of(node).Action == plan.Run && !r.mayWriteInPlace(node.Job, differs) {
			return false
		}
		if differs && !r.plan.Agrees(node, r.forecast.Of(node), onDisk) {
			return false
		}
	}
	return true
}

func (r *run) mayWriteInPlace(job *config.Job, hasUnstaged bool) bool {
	switch {
	case job.Stage == config.Fix && r.stagesFixes():
		return false // An edit that was saved meanwhile would be staged as the fixer's work.
	case job.Stage == config.Fix && !r.index.Project.Repo.HasOwnIndex():
		return false // If it fails halfway through a file, no index would still have the edit.
	case job.PerFile:
		return true
	case !r.index.Project.Repo.HasOwnIndex():
		return false // The job may ask Git what is staged.
	case job.Stage.Compare(config.Build) > 0:
		return true
	}
	// Such a fixer or build may rewrite any file.
	return !hasUnstaged && !r.stagesFixes()
}

func (r *run) openCopy(ctx context.Context) (*view.Checkout, error) {
	c, err := r.index.WithWholeDisk(ctx)
	if err != nil {
		return nil, err
	}
	loan := staging.Loan{Disk: c.Staging.Disk, Files: c.Disk}
	for _, job := range r.plan.Jobs() {
		for _, patterns := range job.Writes() {
			loan.Written = append(loan.Written, pattern.Compile(patterns))
		}
	}
	loan.IsMadeAnew = func(name string) bool { return r.plan.Node(c.Generated.Maker(name)) != nil }
	if r.copy, err = staging.Open(ctx, c.Project.Repo, loan); err != nil {
		return nil, err
	}
	return c.InCopy(ctx, r.copy.Copy, r.copy.Lends)
}

// envInCopy has a job find the copy's own programs, and install nothing into what it has borrowed.
func envInCopy(env proc.Env, c *view.Checkout) proc.Env {
	dirs := filepath.SplitList(env.Get("PATH"))
	for i, dir := range dirs {
		name, isInside := strings.CutPrefix(dir, c.Home().Repo.Root+"/")
		isOnlyAtHome := paths.IsDir(dir) && !paths.IsDir(c.Disk.Path(name))
		if isInside && !isOnlyAtHome {
			dirs[i] = c.Disk.Path(name)
		}
	}
	return env.With("PATH="+strings.Join(dirs, ":"), "UV_NO_SYNC=1", "pnpm_config_verify_deps_before_run=false")
}

// deliverStaged ends a staged run. It makes sure that the verdict is about the index as
// it now stands, and brings the fixes to the working files and, if asked, the index.
func (r *run) deliverStaged(ctx context.Context, verdict Verdict) error {
	if r.index == nil {
		return nil
	}
	if r.copy == nil && r.sawOtherThanIndex() {
		return errNotTheIndex
	}
	c, home, isGreen := r.plan.Checkout, r.index.Project, verdict.Failure == nil
	fixes := staging.Fixes{Paths: r.fixed, Before: home.Staged.Index(), After: c.Tree}
	if r.copy != nil {
		if err := r.bringBack(ctx, fixes); err != nil {
			return err
		}
	}
	if isGreen {
		if err := r.refuseFixesToIndexOfCopy(ctx); err != nil {
			return err
		}
	}
	moved, err := movedInIndex(ctx, home.Staged, fixes)
	if err != nil {
		return err
	}
	isToBeStaged := r.stagesFixes() && verdict.FailedStage != string(config.Fix)
	if isToBeStaged && len(moved) == 0 {
		if moved, err = fixes.Stage(ctx, c.Project.Repo, home.Repo); err != nil {
			return err
		}
		r.report.Data.StagedFixes = len(fixes.Paths) > 0 && moved == nil
	}
	switch {
	case !isGreen:
		return nil
	case moved != nil:
		return result.Fail(result.DirtyTree, "what is staged changed while it was being checked: %s", text.Names(moved)).
			Next("Commit again.")
	case r.copy == nil:
		return nil
	}
	if rewritten := r.rewrittenInCopy(); len(rewritten) > 0 {
		return result.Fail(result.GateFailed, "a job rewrote %s, so what passed is not what is staged", text.Names(rewritten)).
			Next(`Run git discern prepare, stage its changes, and commit again. A job that mends files belongs in stage = "fix".`)
	}
	return r.refuseEmptyCommit(ctx)
}

func (r *run) bringBack(ctx context.Context, fixes staging.Fixes) error {
	home, report := r.index.Project.Repo, r.report
	report.pointAtWorktree(r.copy.Root, home, r.request)
	if len(r.red) > 0 {
		report.hint(describePartlyStaged(r.start))
	}
	if r.dropped != nil {
		report.hint("A fixer failed, so its changes to " + text.Names(r.dropped) + " were dropped. " +
			"To have it change the working files, run: git discern prepare")
	}
	if r.strays != nil {
		report.hint("The fixers made files that are not staged, so the commit was judged without them: " +
			text.Names(r.strays) + ".")
	}
	collided, err := fixes.Deliver(ctx, r.copy, home)
	if collided != nil {
		report.hint("A fix collides with an unstaged edit, so the working file was left as it is: " +
			text.Names(collided) + ".")
	}
	return err
}

// sawOtherThanIndex reports whether a job in the worktree may have read an edit in place
// of a staged file, or a new file that the commit lacks.
func (r *run) sawOtherThanIndex() bool {
	if r.start == r.index {
		return false
	}
	happened, staged := r.whatHappened(), r.index.Project.Staged.Index()
	isEdit := func(name string) bool { return staged.Find(name).Mode != 0 && !r.isFixed(name) }
	if slices.ContainsFunc(r.plan.Checkout.Tree.Since(r.start.Tree).Changed, isEdit) {
		return true
	}
	isEdited := slices.ContainsFunc(slices.Concat(happened.Changed, happened.Touched), isEdit)
	for _, o := range r.reported() {
		switch {
		case o.Result == nil:
		case !o.Ran() && !r.plan.HoldsForTreeOf(r.index, o.Node, o.Result.Facts):
			return true
		case o.Ran() && !r.plan.HoldsForTreeOf(r.index, o.Node, o.asRun):
			return true
		case isEdited && len(o.mismatches) > 0:
			return true
		}
	}
	return false
}

// movedInIndex lists what has been staged or unstaged since the run began. Git
// does not lock the index for a plain commit's hook, and reads it again afterwards.
// A fixer may have staged its own fix.
func movedInIndex(ctx context.Context, began *snapshot.Tree, fixes staging.Fixes) (moved []string, err error) {
	now, isSame, err := began.IndexNow(ctx)
	if isSame || err != nil {
		return nil, err
	}
	for _, entry := range slices.Concat(fixes.Before.Entries, now.Entries) {
		was, is := fixes.Before.Find(entry.Path), now.Find(entry.Path)
		if is.ID == was.ID && is.Mode == was.Mode {
			continue
		}
		fixed, _ := fixes.After.Find(entry.Path)
		if is.ID != fixed.ID || !slices.Contains(fixes.Paths, entry.Path) {
			moved = append(moved, entry.Path)
		}
	}
	slices.Sort(moved)
	return slices.Compact(moved), nil
}

// describePartlyStaged explains a failure in a file that looks right on disk.
func describePartlyStaged(c *view.Checkout) string {
	partly := intersect(c.Staging.Unstaged, c.Home().Staged.Dirty)
	if len(partly) == 0 {
		return ""
	}
	return "What was judged is the staged text, which is not what is on disk: " + text.Names(partly) + "."
}

// pointAtWorktree rewords the diagnostics of a run in a copy, which is about to go.
func (r *Report) pointAtWorktree(copyRoot string, home *git.Repo, request Request) {
	// Git made such an index of the working files, and is about to drop it.
	request.Staged = home.HasOwnIndex()
	for i := range r.Diagnostics {
		d := &r.Diagnostics[i]
		d.Output = strings.ReplaceAll(d.Output, copyRoot, home.Root)
		if request.Only = []string{d.Tool}; d.ReproduceCmd != "" {
			d.ReproduceCmd = "(cd " + text.ShellQuote(home.Root) + " && " + request.repeatCommand() + ")"
		}
	}
}
