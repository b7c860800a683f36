package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// fixing is what the fixers and generators of a run have done.
type fixing struct {
	// fixes has what each one changed. fixed has the sorted paths that are no longer as they were.
	fixes []fix
	fixed []string
	// edited has what somebody else wrote meanwhile.
	edited snapshot.Difference
	// unscanned is the one that has just run, until the worktree has been scanned.
	unscanned *Outcome
}

// A fix is what one run of a fixer or generator changed.
type fix struct {
	by      *Outcome
	changed []string
}

// runFixStage runs fixers and generators one at a time, since each may change what the later ones read.
func (r *run) runFixStage(ctx context.Context) error {
	hasRun := false
	for _, node := range r.plan.Nodes {
		if node.Job.Stage != config.Fix || r.isStopped(ctx) {
			break
		}
		o := r.resolve(ctx, node)
		if hasRun = hasRun || o.Ran(); !o.Ran() || o.isQuiet() {
			continue
		}
		if err := r.takeFixes(context.WithoutCancel(ctx), o); err != nil {
			return err
		}
	}
	if !hasRun {
		return nil
	}
	r.fixed = r.changedByFixers()
	if err := r.sortStagedFixes(ctx); err != nil {
		return err
	}
	if !r.isStopped(ctx) && r.fixFailure() == nil {
		r.predict()
	}
	return nil
}

// isQuiet reports whether a job is known to have written no file that Git sees.
func (o *Outcome) isQuiet() bool {
	if o.seen == nil || o.Result.Unobserved != "" {
		return false
	}
	return len(o.seen.WroteTree) == 0 && !o.seen.WroteIndex
}

// mayHaveFixed reports whether the fixer that has just run may have written a file.
func (r *run) mayHaveFixed(name string) bool {
	o := r.unscanned
	switch {
	case o == nil:
		return false
	case o.seen == nil, o.Result.Unobserved != "", o.seen.WroteIndex:
		return true
	}
	_, isWritten := slices.BinarySearch(o.seen.WroteTree, name)
	return isWritten
}

// takeFixes finds out what a fixer did, and has the later jobs go by that.
func (r *run) takeFixes(ctx context.Context, o *Outcome) error {
	r.unscanned, r.isOutdated = o, true
	defer func() { r.unscanned = nil }()
	if err := r.confirmAll(ctx); err != nil {
		return err
	}
	own := fix{by: o}
	for _, name := range r.latest.Changed {
		if r.mayHaveFixed(name) {
			own.changed = append(own.changed, name)
		} else {
			r.edited.Changed = append(r.edited.Changed, name)
		}
	}
	r.fixes, r.edited.Touched = append(r.fixes, own), append(r.edited.Touched, r.latest.Touched...)
	r.noteRewritten()
	r.moveTo(ctx, r.plan.Checkout.WithTree(r.latest.tree))
	return nil
}

// moveTo has the jobs that are yet to be decided go by another checkout.
func (r *run) moveTo(ctx context.Context, c *view.Checkout) {
	r.plan.MoveTo(ctx, c)
	r.scans = scans{cost: r.cost}
}

// changedByFixers leaves out what one fixer changed and the next put back.
func (r *run) changedByFixers() []string {
	var changed []string
	for _, each := range r.fixes {
		changed = append(changed, each.changed...)
	}
	if changed == nil {
		return nil
	}
	return intersect(r.plan.Checkout.Tree.Since(r.start.Tree).Changed, changed)
}

func (r *run) isFixed(path string) bool {
	_, found := slices.BinarySearch(r.fixed, path)
	return found
}

// fixFailure is the failure of a run whose fixers should have found nothing to do, or nil.
func (r *run) fixFailure() *result.Failure {
	request := r.request
	switch {
	case len(r.fixed) == 0:
		return nil
	case request.Staged:
		return r.stagedFixFailure()
	case request.Command == graph.Prepare && request.FailIfFixed:
		return result.Fail(result.GateFailed, "the fixers changed %s", text.Names(r.fixed)).
			Next("Look the changes over, stage them with `git add`, and commit again.")
	case request.Command != graph.Done:
		return nil
	}
	var diagnostics []result.Diagnostic
	var all, causes []string
	for _, each := range r.fixes {
		drift, name := each.drift(r.start.Tree), each.by.Node.Job.Name()
		if all = append(all, drift...); len(drift) > 0 {
			message := name + " changed " + text.Names(drift)
			diagnostics = append(diagnostics, result.Diagnostic{Tool: name, Path: drift[0], Message: message})
			causes = append(causes, message)
		}
	}
	if len(intersect(r.fixed, all)) == 0 {
		return nil
	}
	const problem = "%s, and the commit lacks those changes"
	return result.Fail(result.GateFailed, problem, strings.Join(causes, "; ")).With(diagnostics...).
		Next("The changes are left in place. Commit them, then run: %s", cmp.Or(request.RepeatCommand, "git discern done"))
}

// drift picks the changes that show the commit itself to be wrong: those to
// files that matched it at the start, and generated files that it lacks.
func (f fix) drift(start *snapshot.Tree) []string {
	generated := pattern.Compile(f.by.Node.Job.Paths)
	return slices.DeleteFunc(slices.Clone(f.changed), func(path string) bool {
		if start.Head.Commit == "" || start.IsDirty(path) {
			return true
		}
		_, existed := start.Find(path)
		return !existed && !generated.Matches(path)
	})
}
