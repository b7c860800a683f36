package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A fix is what one run of a fixer or generator did.
type fix struct {
	job     *config.Job
	changed []string
	// keyHeld says that the job's key was the same after it.
	keyHeld bool
	// unfixed has the files that a per_file job has passed as they were.
	unfixed []snapshot.File
}

// runFixStage runs fixers and generators one at a time, since each may change
// what the later ones read.
func (g *Gate) runFixStage(ctx context.Context, at *site, outcomes *Outcomes, isStopped func() bool) error {
	ran := unscanned{outcomes: outcomes}
	defer func() { ran.wire.Close() }()
	for _, first := range outcomes.Plan.Nodes {
		if first.Job.Stage != config.Fix {
			break
		}
		if err := ran.updatePlanFor(ctx, first.Job); err != nil {
			return err
		}
		switch node, earlier := outcomes.Plan.Node(first.Job.ID), outcomes.Of(first.Job); {
		case earlier != nil && (earlier.Result != result.Replayed || node.Action != plan.Run): // An earlier plan saw to it.
		case isStopped() || node.HasNoFiles() || !outcomes.havePassed(node.Deps):
			outcomes.add(&Outcome{Node: node, Result: result.Skipped})
		case node.Action == plan.Replay && outcomes.restore(ctx, node):
			outcomes.add(outcomes.replay(node))
		default:
			outcomes.startWatching()
			ran.add(node)
			outcomes.add(g.runJob(ctx, node, outcomes))
		}
	}
	if err := ran.scan(ctx); err != nil {
		return err
	}
	outcomes.Fixed = outcomes.Plan.Snapshot.Tree.Since(outcomes.Start.Tree).Changed
	if outcomes.Start.Staging == nil {
		return nil
	}
	var strays []string
	outcomes.Fixed, strays = stagedFixes(outcomes)
	return at.moveOut(ctx, outcomes, strays)
}

// fixFailure is the failure of a run whose fixers should have found nothing to
// do, or nil.
func fixFailure(outcomes *Outcomes, request Request) *result.Failure {
	if request.Staged {
		return stagedFixFailure(outcomes, request)
	}
	if request.Command == plan.Prepare && request.FailIfFixed && len(outcomes.Fixed) > 0 {
		return result.Fail(result.GateFailed, "the fixers changed %s", text.Names(outcomes.Fixed)).
			Next("Look the changes over, stage them with `git add`, and commit again.")
	}
	if request.Command != plan.Done {
		return nil
	}
	var diagnostics []result.Diagnostic
	isDrift := map[string]bool{}
	for _, each := range outcomes.fixes {
		drift := each.drift(outcomes.Start.Tree)
		for _, path := range drift {
			isDrift[path] = true
		}
		if name := each.job.Name(); len(drift) > 0 {
			diagnostics = append(diagnostics, result.Diagnostic{Tool: name, Path: drift[0], Message: name + " changed " + text.Names(drift)})
		}
	}
	// What one fixer changed and the next put back is no drift.
	drifted := slices.DeleteFunc(slices.Clone(outcomes.Fixed), func(path string) bool { return !isDrift[path] })
	if len(drifted) == 0 {
		return nil
	}
	return result.Fail(result.GateFailed, "the commit is not what its fixers and generators make of it: %s changed", text.Names(drifted)).
		With(diagnostics...).Next("The changes are left in place. Commit them, then run: %s", cmp.Or(request.RepeatCommand, "git discern done"))
}

// drift picks the changes that show the commit itself to be wrong: those to
// files that matched it at the start, and generated files that it lacks.
func (f fix) drift(start *snapshot.Tree) []string {
	generated := pattern.Compile(f.job.Paths)
	return slices.DeleteFunc(slices.Clone(f.changed), func(path string) bool {
		if start.Head.Commit == "" || start.IsDirty(path) {
			return true
		}
		_, existed := start.Find(path)
		return !existed && !generated.Matches(path)
	})
}
