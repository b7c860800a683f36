package gate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/staging"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// errEditedInPlace ends a staged run whose verdict may be about something other than the index.
var errEditedInPlace = errors.New("a file was edited while the jobs read it")

// A site is where the jobs of a staged run run: in the worktree, or in a copy of its index.
type site struct {
	// copy is nil for the worktree.
	copy *staging.Copy
	// last is the latest scan of the copy.
	last *snapshot.Tree
	// afterJobs may be nil.
	afterJobs func()
}

func (at *site) close() {
	if at.afterJobs != nil {
		at.afterJobs()
	}
	if at.copy != nil {
		at.copy.Close(at.last)
	}
}

func (r Request) stagesFixes(c *config.Config) bool {
	return r.Staged && !r.FailIfFixed && (r.StageFixes || c.Gate.StageFixes)
}

// place returns the plan as it is to run. Only that of a staged snapshot has a choice.
func (at *site) place(ctx context.Context, planned *plan.Plan, request Request) (*plan.Plan, error) {
	s := planned.Snapshot
	writes := planned.HasToRun() || slices.ContainsFunc(planned.Nodes, func(node *plan.Node) bool { return node.Restores })
	if s.Staging == nil || !writes {
		return planned, nil
	}
	if !request.needsCopy {
		if inPlace, err := planned.OnDisk(ctx, request.stagesFixes(s.Config)); inPlace != nil || err != nil {
			return inPlace, err
		}
	}
	s, err := s.WithWholeDisk(ctx)
	if err != nil {
		return nil, err
	}
	var written []pattern.List
	for _, job := range planned.Jobs() {
		for _, patterns := range job.Writes() {
			written = append(written, pattern.Compile(patterns))
		}
	}
	if at.copy, err = staging.Open(ctx, s.Project.Repo, s.Staging.Disk, written); err != nil {
		return nil, err
	}
	at.afterJobs = keepBuildsApart(s, planned.Nodes, at.copy.Root)
	if s, err = s.InCopy(ctx, at.copy.Copy); err != nil {
		return nil, err
	}
	at.last = s.Tree
	return plan.Make(ctx, s, planned.Options)
}

// settle ends a staged run. It makes sure that the verdict is about the index as
// it now stands, and brings the fixes to the working files and, if asked, the index.
func (at *site) settle(ctx context.Context, outcomes *Outcomes, verdict Verdict, request Request, report *Report) (err error) {
	s := outcomes.Plan.Snapshot
	if s.Staging == nil {
		return nil
	}
	home, fixes := s.Staging.Home.Repo, staging.Fixes{Paths: outcomes.Fixed, Before: s.Staging.Home.Staged.Index(), After: s.Tree}
	if at.copy == nil && wasDisturbed(outcomes, verdict, fixes.Before) {
		return errEditedInPlace
	}
	if at.last = verdict.end; at.copy != nil {
		report.pointAtWorktree(at.copy.Root, home, request)
		if len(outcomes.red) > 0 {
			report.hint(describePartlyStaged(s))
		}
		if outcomes.strays != nil {
			report.hint("The fixers made files that are not staged, so the commit was judged without them: " + text.Names(outcomes.strays) + ".")
		}
		collided, err := fixes.Deliver(ctx, at.copy, home)
		if err != nil {
			return err
		} else if collided != nil {
			report.hint("A fix collides with an unstaged edit, so the working file was left as it is: " + text.Names(collided) + ".")
		}
	}
	moved, err := movedInIndex(ctx, s.Staging.Home.Staged, fixes)
	if err == nil && moved == nil && len(fixes.Paths) > 0 && request.stagesFixes(s.Config) && verdict.FailedStage != string(config.Fix) {
		moved, err = fixes.Stage(ctx, s.Project.Repo, home)
		report.Data.StagedFixes = err == nil && moved == nil
	}
	if moved != nil && verdict.Failure == nil {
		return result.Fail(result.DirtyTree, "what is staged changed while it was being checked: %s", text.Names(moved)).Next("Commit again.")
	}
	if err != nil || at.copy == nil || verdict.Failure != nil {
		return err
	}
	if rewritten := rewrittenInCopy(outcomes, verdict); len(rewritten) > 0 {
		return result.Fail(result.GateFailed, "a job rewrote %s, so what passed is not what is staged", text.Names(rewritten)).
			Next(`Run git discern prepare, stage its changes, and commit again. A job that mends files belongs in stage = "fix".`)
	}
	return nil
}

// wasDisturbed reports whether a job in the worktree may have read an edit in place of a staged file,
// or a new file that the commit lacks.
func wasDisturbed(outcomes *Outcomes, verdict Verdict, index git.Index) bool {
	isStaged := func(path string) bool {
		return index.Find(path).Mode.IsFile() || index.Find(path).Mode == git.ModeSymlink
	}
	whileFixing := slices.DeleteFunc(outcomes.Plan.Snapshot.Tree.Since(outcomes.Start.Tree).Changed, outcomes.isFixed)
	if outcomes.strays != nil && slices.ContainsFunc(ranAfterSnapshot(outcomes), func(node *plan.Node) bool { return !node.Job.PerFile }) {
		return true
	}
	return slices.ContainsFunc(whileFixing, isStaged) || slices.ContainsFunc(verdict.written, isStaged) &&
		slices.ContainsFunc(ranAfterSnapshot(outcomes), func(node *plan.Node) bool { return !verdict.KeyHeld[node.Job.ID] })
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
		fixed, _ := fixes.After.Find(entry.Path)
		if (is.ID != was.ID || is.Mode != was.Mode) && (is.ID != fixed.ID || !slices.Contains(fixes.Paths, entry.Path)) {
			moved = append(moved, entry.Path)
		}
	}
	slices.Sort(moved)
	return slices.Compact(moved), nil
}

// describePartlyStaged explains a failure in a file that looks right on disk.
func describePartlyStaged(s *plan.Snapshot) string {
	partly := slices.DeleteFunc(slices.Clone(s.Staging.Unstaged), func(path string) bool { return !s.Staging.Home.Staged.IsDirty(path) })
	if len(partly) == 0 {
		return ""
	}
	return "What was judged is the staged text, which is not what is on disk: " + text.Names(partly) + "."
}

// pointAtWorktree rewords the diagnostics of a run in a copy, which is about to go.
func (r *Report) pointAtWorktree(copyRoot string, home *git.Repo, request Request) {
	root := home.Root
	for i := range r.Diagnostics {
		d := &r.Diagnostics[i]
		d.Output = strings.ReplaceAll(d.Output, copyRoot, root)
		switch {
		case d.ReproduceCmd == "":
		case !home.HasOwnIndex(): // Git made that index of the working files, and is about to drop it.
			d.ReproduceCmd = "(cd " + text.ShellQuote(root) + " && git discern prepare --only " + text.ShellQuote(d.Tool) + ")"
		default:
			request.Only = []string{d.Tool}
			d.ReproduceCmd = "(cd " + text.ShellQuote(root) + " && " + request.repeatCommand() + ")"
		}
	}
}
