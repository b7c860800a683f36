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
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/staging"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// stagedFixes picks what the fixers did to the commit: to the regular files of the index, to generated
// files that it lacks, and to the new names of its files. Else a per_file fixer answers only for its own.
// strays are the other files that they made.
func stagedFixes(outcomes *Outcomes) (fixed, strays []string) {
	index, end := outcomes.Start.Staging.Disk.Index(), outcomes.Plan.Snapshot.Tree
	isFix, isSpoiled := map[string]bool{}, map[string]bool{}
	for _, each := range outcomes.fixes {
		generated, own := pattern.Compile(each.job.Paths), map[string]bool{}
		for _, file := range outcomes.Of(each.job).Node.Invocation.Handed {
			own[file.Path] = true
		}
		mayRename := slices.ContainsFunc(each.changed, func(path string) bool {
			_, found := end.Find(path)
			return !found && index.Find(path).Mode.IsFile() && !generated.Matches(path) && (!each.job.PerFile || own[path])
		})
		for _, path := range each.changed {
			isSpoiled[path] = isSpoiled[path] || outcomes.Of(each.job).spoiledCopy(outcomes.Start)
			entry := index.Find(path)
			if file, found := end.Find(path); (!found || file.Mode.IsFile()) && (!each.job.PerFile || own[path] || mayRename) {
				isFix[path] = isFix[path] || entry.Mode.IsFile() && !entry.Unsettled || found && (mayRename || generated.Matches(path))
			}
		}
	}
	for _, path := range outcomes.Fixed {
		_, existed := outcomes.Start.Tree.Find(path)
		switch file, _ := end.Find(path); {
		case isSpoiled[path]:
		case isFix[path]:
			fixed = append(fixed, path)
		case !existed && file.Mode.IsFile():
			strays = append(strays, path)
		}
	}
	return fixed, strays
}

// moveOut takes the strays from the copy to the worktree, where a fixer run by hand
// would have left them. The commit will lack them, so no later job may see them.
func (at *site) moveOut(ctx context.Context, outcomes *Outcomes, strays []string) error {
	if outcomes.strays = append(outcomes.strays, strays...); at.copy == nil || strays == nil {
		return nil
	}
	s := outcomes.Plan.Snapshot
	_, err := staging.Fixes{Paths: strays, After: s.Tree}.Deliver(ctx, at.copy, s.Staging.Home.Repo)
	for _, path := range strays {
		err = errors.Join(err, os.Remove(filepath.Join(at.copy.Root, path)))
	}
	if err != nil {
		return err
	}
	tree, err := s.Tree.Rescan(ctx)
	if err != nil {
		return err
	}
	return outcomes.replan(ctx, tree)
}

// spoiledCopy reports whether a fixer may have left files of the copy half written.
// Those must reach neither the worktree nor another attempt.
func (o *Outcome) spoiledCopy(s *plan.Snapshot) bool {
	return o.wasCutShort && o.Node.Job.Stage == config.Fix && s.IsInCopy()
}

func stagedFixFailure(outcomes *Outcomes, request Request) *result.Failure {
	if len(outcomes.Fixed) == 0 || request.stagesFixes(outcomes.Start.Config) {
		return nil
	}
	const stageOnlyFixes = "To stage the fixes and nothing else, run: git discern prepare --staged --stage-fixes"
	failure := result.Fail(result.GateFailed, "the fixers changed %s", text.Names(outcomes.Fixed))
	hasOtherEdits := func(path string) bool { return slices.Contains(outcomes.Start.Staging.Unstaged, path) }
	if slices.ContainsFunc(outcomes.Fixed, hasOtherEdits) {
		return failure.Next("`git add` would also stage whatever else is not staged there. " + stageOnlyFixes)
	}
	return failure.Next("Look the changes over, stage them with `git add`, and commit again. " + stageOnlyFixes)
}

// rewrittenInCopy lists the commit's own changes that a job has rewritten, though not as a fix.
// What passed is then not what is staged.
func rewrittenInCopy(outcomes *Outcomes, verdict Verdict) []string {
	staged, fixed := outcomes.Start.Staging.Home.Staged, outcomes.Plan.Snapshot.Tree
	unfixed := slices.DeleteFunc(fixed.Since(outcomes.Start.Tree).Changed, outcomes.isFixed)
	rewritten := slices.DeleteFunc(append(unfixed, verdict.end.Since(fixed).Changed...), func(path string) bool {
		file, found := staged.Find(path)
		return !found || file.Mode == git.ModeSubmodule || !staged.IsDirty(path)
	})
	for _, job := range outcomes.Plan.Jobs() {
		rewritten = slices.DeleteFunc(rewritten, pattern.Compile(job.Artifacts).Matches)
	}
	return rewritten
}

func (all *Outcomes) isFixed(path string) bool {
	_, found := slices.BinarySearch(all.Fixed, path)
	return found
}
