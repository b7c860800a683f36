package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/store"
)

// keepPasses looks at the tree again, and marks each pass whose inputs nobody
// touched meanwhile. That is decided by working the key out anew, with every
// touched file in doubt, so it holds for dependencies and the toolchain too.
func (r *run) keepPasses(ctx context.Context) (err error) {
	before := r.plan.Survey.Tree
	r.end = before
	if !slices.ContainsFunc(r.plan.Nodes, r.ranLate) {
		return nil
	}
	if r.end, err = before.Again(ctx); err != nil {
		return err
	}
	rekeyed, err := r.rekey()
	if err != nil {
		return err
	}
	keys := map[*config.Job]store.Key{}
	for _, node := range rekeyed.Nodes {
		keys[node.Job] = node.Key
	}
	wandered := r.end.HeadWandered(before)
	for _, node := range r.plan.Nodes {
		if r.ranLate(node) {
			r.ended[node.Job].keep = keys[node.Job] == node.Key && !wandered
		}
	}
	return nil
}

// rekey returns the plan as it would be made now, and marks the jobs whose
// toolchain changed under them.
func (r *run) rekey() (*plan.Plan, error) {
	changed, touched := r.disturbed()
	tree := r.end
	if len(touched) > 0 {
		tree = tree.Doubting(touched)
	}
	after := r.start.Of(tree)
	retooled := false
	for _, node := range r.plan.Nodes {
		if !maps.Equal(after.Context(node.Job), r.plan.Survey.Context(node.Job)) {
			retooled = true
			r.ended[node.Job].retooled = r.ranLate(node)
		}
	}
	if retooled && len(changed) == 0 {
		r.Hints = append(r.Hints, "The toolchain changed during the run, so the next run cannot reuse this one. "+
			"Install dependencies in repository.ensure, not in a job.")
	}
	if !retooled && len(changed) == 0 && len(touched) == 0 {
		return r.plan, nil
	}
	return after.Plan(r.options)
}

// ranLate reports whether the job ran after the latest look at the tree.
func (r *run) ranLate(node *plan.Node) bool {
	end := r.ended[node.Job]
	return end.node == node && end.ran
}

// disturbed lists what happened to the tree from the build stage on. Files that
// the config says a job writes may have been rewritten with the same bytes.
func (r *run) disturbed() (changed, touched []string) {
	difference := r.end.Since(r.plan.Survey.Tree)
	for _, job := range r.start.Config.Jobs {
		difference.Touched = slices.DeleteFunc(difference.Touched, pattern.Compile(job.Artifacts).Matches)
		if job.Kind == config.Generator {
			difference.Touched = slices.DeleteFunc(difference.Touched, pattern.Compile(job.Paths).Matches)
		}
	}
	return difference.Changed, difference.Touched
}

// updateStore drops its errors: the store and the history are advisory.
// It runs beside the verdict, so it changes nothing of the run but the history.
func (r *run) updateStore() {
	admin := r.project.Repo.Admin
	results := store.Open(admin)
	learned := false
	treeName, sketch := r.plan.Survey.Sketch()
	for job, end := range r.ended {
		last, outcome := r.history.Jobs[job.Name], end.step.Outcome
		switch {
		case outcome == result.Replayed:
			_ = results.Used(end.node.Key)
			last.Failed = false
			last.Parts, last.Tree = end.node.Parts, treeName
		case outcome == result.OK:
			last.Failed = false
			last.Duration = end.step.Duration
			if end.keep && end.node.Storable {
				_ = results.Put(store.Pass{Key: end.node.Key, Job: job.Name, Duration: end.step.Duration, Value: end.value})
				last.Parts, last.Tree = end.node.Parts, treeName
			}
		case outcome.Red():
			last.Failed = true
		default:
			continue
		}
		r.history.Jobs[job.Name] = last
		learned = true
	}
	if learned {
		defined := map[string]bool{}
		for _, job := range r.start.Config.Jobs {
			defined[job.Name] = true
		}
		r.history.Trees[treeName] = sketch
		_ = r.history.Write(admin, func(job string) bool { return defined[job] })
	}
}
