package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/text"
)

// runFixStage runs fixers and generators one at a time. Each may change what
// the later ones read, so each is followed by a look and a new plan.
func (r *run) runFixStage(ctx context.Context) error {
	var drift []result.Diagnostic
	isWrong := map[string]bool{}
	for _, first := range r.plan.Nodes {
		if first.Job.Stage != config.Fix {
			continue
		}
		node := r.plan.Node(first.Job) // As the latest plan has it.
		if ready, _ := r.readiness(node); !ready || r.isStopped(ctx) {
			r.finish(endingOf(node, result.Skipped))
			continue
		}
		if node.Action == plan.Replay {
			r.finish(r.replay(node))
			continue
		}
		changed, err := r.runFixer(ctx, node)
		if err != nil {
			return err
		}
		if wrong := r.driftAmong(node.Job, changed); len(wrong) > 0 {
			for _, path := range wrong {
				isWrong[path] = true
			}
			drift = append(drift, result.Diagnostic{
				Tool: node.Job.Name, Path: wrong[0], Message: fmt.Sprintf("%s changed %s", node.Job.Name, text.Names(wrong)),
			})
		}
	}
	r.Data.Fixed = result.List(r.plan.Survey.Tree.Since(r.start.Tree).Changed)
	if r.Command == plan.Prepare && r.FailIfFixed && len(r.Data.Fixed) > 0 {
		r.Data.FailedStage = treeDrift
		return result.Fail(result.GateFailed, "the fixers changed %s", text.Names(r.Data.Fixed)).
			Next("Look the changes over, stage them with `git add`, and commit again.")
	}
	// What one fixer changed and the next put back is no drift.
	drifted := slices.DeleteFunc(slices.Clone(r.Data.Fixed), func(path string) bool { return !isWrong[path] })
	if len(drifted) == 0 || r.Command != plan.Done {
		return nil
	}
	r.Data.FailedStage = treeDrift
	return result.Fail(result.GateFailed, "the commit is not what its fixers and generators make of it: %s changed", text.Names(drifted)).
		With(drift...).Next("The changes are left in place. Commit them, then run: git discern done")
}

// runFixer returns the paths that the job changed.
func (r *run) runFixer(ctx context.Context, node *plan.Node) (changed []string, err error) {
	end := r.runJob(ctx, node, nil)
	r.finish(end)
	before := r.plan.Survey.Tree
	after, err := before.Again(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.replan(ctx, r.start.Of(after)); err != nil {
		return nil, err
	}
	// A replay changes nothing, so only a run that changed nothing may be stored.
	changed = after.Since(before).Changed
	end.keep = len(changed) == 0 && r.plan.Node(node.Job).Key == node.Key
	return changed, nil
}

// driftAmong picks the changes that show the commit itself to be wrong: those
// to files that matched it, and generated files that it lacks.
func (r *run) driftAmong(job *config.Job, changed []string) []string {
	tree, generated := r.start.Tree, pattern.Compile(job.Paths)
	return slices.DeleteFunc(changed, func(path string) bool {
		if tree.Head.Commit == "" || tree.IsDirty(path) {
			return true
		}
		_, existed := tree.Find(path)
		return !existed && !generated.Matches(path)
	})
}
