package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/staging"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// sortStagedFixes narrows what the fixers of a staged run changed to what they did to the commit.
func (r *run) sortStagedFixes(ctx context.Context) error {
	if r.index == nil {
		return nil
	}
	isFix, isSpoiled := map[string]bool{}, map[string]bool{}
	for _, each := range r.fixes {
		for _, path := range r.fixesOfCommit(each) {
			isFix[path] = true
		}
		for _, path := range each.changed {
			isSpoiled[path] = isSpoiled[path] || r.spoilsCopy(each.by)
		}
	}
	changed := r.fixed
	r.fixed = nil
	for _, path := range changed {
		_, existed := r.start.Tree.Find(path)
		switch file, _ := r.plan.Checkout.Tree.Find(path); {
		case isSpoiled[path]:
			r.dropped = append(r.dropped, path)
		case isFix[path]:
			r.fixed = append(r.fixed, path)
		case !existed && file.Mode.IsFile():
			r.strays = append(r.strays, path)
		}
	}
	return r.moveStraysOut(ctx)
}

// fixesOfCommit picks what one fixer did to the regular files of the index, to generated files that it
// lacks, and to the new names of its files. Else a per_file fixer answers only for its own.
func (r *run) fixesOfCommit(f fix) []string {
	index, end, job := r.start.Staging.Disk.Index(), r.plan.Checkout.Tree, f.by.Node.Job
	generated, isHanded := pattern.Compile(job.Paths), map[string]bool{}
	for _, file := range f.by.fileArgs {
		isHanded[file.Path] = true
	}
	isOwn := func(path string) bool { return !job.PerFile || isHanded[path] }
	mayRename := slices.ContainsFunc(f.changed, func(path string) bool {
		if _, isThere := end.Find(path); isThere || generated.Matches(path) {
			return false
		}
		return index.Find(path).Mode.IsFile() && isOwn(path)
	})
	return slices.DeleteFunc(slices.Clone(f.changed), func(path string) bool {
		file, isThere := end.Find(path)
		switch entry := index.Find(path); {
		case isThere && !file.Mode.IsFile():
			return true
		case !isOwn(path) && !mayRename:
			return true
		case entry.Mode.IsFile() && !entry.Unsettled:
			return false
		case !isThere:
			return true
		}
		return !mayRename && !generated.Matches(path)
	})
}

// moveStraysOut takes them from the copy to the worktree, where a fixer run by hand
// would have left them. The commit will lack them, so no later job may see them.
func (r *run) moveStraysOut(ctx context.Context) error {
	if r.copy == nil || r.strays == nil {
		return nil
	}
	if err := r.confirmAll(ctx); err != nil {
		return err
	}
	c := r.plan.Checkout
	_, err := staging.Fixes{Paths: r.strays, After: c.Tree}.Deliver(ctx, r.copy, c.Home().Repo)
	for _, path := range r.strays {
		err = errors.Join(err, os.Remove(filepath.Join(r.copy.Root, path)))
	}
	if err != nil {
		return err
	}
	tree, err := c.Tree.Rescan(ctx)
	if err == nil {
		r.moveTo(ctx, c.WithTree(tree))
	}
	return err
}

// spoilsCopy reports whether a fixer may have left files of the copy half written.
// Those must reach neither the worktree nor another attempt.
func (r *run) spoilsCopy(o *Outcome) bool {
	if r.copy == nil || o.Node.Job.Stage != config.Fix {
		return false
	}
	return o.Status.Red()
}

// refuseFixesToIndexOfCopy stops a commit whose fixer staged a text that no file has. Only files are brought back.
func (r *run) refuseFixesToIndexOfCopy(ctx context.Context) error {
	if r.copy == nil || len(r.fixes) == 0 {
		return nil
	}
	fixes := staging.Fixes{Paths: r.fixed, Before: r.start.Tree.Index(), After: r.plan.Checkout.Tree}
	moved, err := movedInIndex(ctx, r.start.Tree, fixes)
	if err != nil || moved == nil {
		return err
	}
	const problem = "a fixer staged its own changes to %s, and the commit would lack them"
	return result.Fail(result.GateFailed, problem, text.Names(moved)).
		Next("Run git discern prepare, look over what it has staged, and commit again.")
}

// refuseEmptyCommit stops a commit that the staged fixes have emptied. Git looks for that only before the hook.
func (r *run) refuseEmptyCommit(ctx context.Context) error {
	repo, staged := r.index.Project.Repo, r.index.Project.Staged
	if !r.report.Data.StagedFixes || !repo.IsAboutToCommit() {
		return nil
	}
	isLeft := func(path string) bool { return !r.isFixed(path) }
	if staged.Head.Commit == "" || slices.ContainsFunc(staged.Dirty, isLeft) {
		return nil
	}
	if changes, err := repo.Staged(ctx, staged.Head.Commit); err != nil || len(changes) > 0 {
		return err
	}
	return result.Fail(result.GateFailed, "the fixers took back every change that was staged, so nothing is left").
		Next("To make a commit all the same, commit again with --allow-empty.")
}

func (r *run) stagedFixFailure() *result.Failure {
	if r.stagesFixes() {
		return nil
	}
	const stageOnlyFixes = "To stage the fixes and nothing else, run: git discern prepare --staged --stage-fixes"
	failure := result.Fail(result.GateFailed, "the fixers changed %s", text.Names(r.fixed))
	if slices.ContainsFunc(r.fixed, r.start.Staging.IsUnstaged) {
		return failure.Next("`git add` would also stage whatever else is not staged there. " + stageOnlyFixes)
	}
	return failure.Next("Look the changes over, stage them with `git add`, and commit again. " + stageOnlyFixes)
}

// rewrittenInCopy lists the commit's own changes that a job has rewritten, though not as a fix.
// What passed is then not what is staged.
func (r *run) rewrittenInCopy() []string {
	staged, fixed := r.index.Project.Staged, r.plan.Checkout.Tree
	unfixed := slices.DeleteFunc(fixed.Since(r.start.Tree).Changed, r.isFixed)
	changed := intersect(append(unfixed, r.endTree().Since(fixed).Changed...), staged.Dirty)
	rewritten := slices.DeleteFunc(changed, func(path string) bool {
		file, found := staged.Find(path)
		return !found || file.Mode == git.ModeSubmodule
	})
	for _, job := range r.plan.Jobs() {
		rewritten = slices.DeleteFunc(rewritten, pattern.Compile(job.Artifacts).Matches)
	}
	return rewritten
}
