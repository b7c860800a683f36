package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/effect"
	"github.com/git-discern/git-discern/internal/logbook"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// keepPasses looks at the tree again, and marks each pass whose inputs nobody
// touched meanwhile. That is decided by working the key out anew, with every
// touched file in doubt, so it holds for dependencies and the toolchain too.
func (r *run) keepPasses(ctx context.Context) (err error) {
	r.end = r.plan.Survey.Tree
	if !slices.ContainsFunc(r.plan.Nodes, r.ranLate) {
		return nil
	}
	if r.end, err = r.end.Again(ctx); err != nil {
		return err
	}
	changed, touched := r.disturbed()
	after := r.start.Of(r.end)
	if len(touched) > 0 {
		after = r.start.Of(r.end.Doubting(touched))
	}
	keys, retooled := map[*config.Job]store.Key{}, false
	for _, node := range r.plan.Nodes {
		keys[node.Job] = node.Key
		if !maps.Equal(after.Context(node.Job), r.plan.Survey.Context(node.Job)) {
			retooled, r.ended[node.Job].retooled = true, r.ranLate(node)
		}
	}
	if retooled && len(changed) == 0 {
		r.Hints = append(r.Hints, "The toolchain changed during the run, so the next run cannot reuse this one. Install dependencies in repository.ensure, not in a job.")
	}
	if retooled || len(changed)+len(touched) > 0 {
		rekeyed, err := after.Plan(r.options)
		if err != nil {
			return err
		}
		for _, node := range rekeyed.Nodes {
			keys[node.Job] = node.Key
		}
	}
	wandered := r.end.HeadWandered(r.plan.Survey.Tree)
	for _, node := range r.plan.Nodes {
		if r.ranLate(node) {
			r.ended[node.Job].keep = keys[node.Job] == node.Key && !wandered
		}
	}
	return nil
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
func (r *run) updateStore() (hints []string) {
	admin := r.project.Repo.Admin
	results, learned := store.Open(admin), false
	treeName, sketch := r.plan.Survey.Sketch()
	for job, end := range r.ended {
		last, outcome := r.history.Jobs[job.Name], end.step.Outcome
		switch {
		case outcome == result.Replayed:
			_ = results.Used(end.node.Key)
			last.Failed, last.Parts, last.Tree = false, end.node.Parts, treeName
		case outcome == result.OK:
			last.Failed, last.Duration = false, end.step.Duration
			if end.keep && end.node.Storable {
				_ = results.Put(store.Pass{Key: end.node.Key, Job: job.Name, Duration: end.step.Duration, Value: end.value})
				last.Parts, last.Tree = end.node.Parts, treeName
			}
		case outcome.Red():
			last.Failed = true
		default:
			continue
		}
		r.history.Jobs[job.Name], learned = last, true
	}
	if learned {
		defined := map[string]bool{}
		for _, job := range r.start.Config.Jobs {
			defined[job.Name] = true
		}
		r.history.Trees[treeName] = sketch
		_ = r.history.Write(admin, func(job string) bool { return defined[job] })
	}
	return hints
}

// forgetFailedPasses removes the stored pass of each job that ran and failed.
func (r *run) forgetFailedPasses() {
	results := store.Open(r.project.Repo.Admin)
	for job, end := range r.ended {
		if !end.ran || !end.step.Outcome.Red() {
			continue
		}
		if err := results.Forget(end.node.Key); err != nil {
			r.Hints = append(r.Hints, "An earlier pass of "+job.Name+" could not be removed from the store. Use --rerun until it can be.")
		}
	}
}

// revokeReceipts removes every receipt of a commit that has just failed. A
// failure on edited files says nothing of the commit.
func (r *run) revokeReceipts() {
	if !r.start.Tree.IsExact() {
		return
	}
	for _, entry := range []adminstate.Entry{adminstate.GateReceipt, adminstate.MeasurementReceipt} {
		for _, holding := range receipt.For(r.project.Repo, entry, r.start.Tree.Head.Commit) {
			authority, err := effect.Authorize(holding.Admin)
			if err == nil {
				err = authority.Remove(entry)
			}
			if err != nil {
				r.Hints = append(r.Hints, "This commit's earlier receipt could not be revoked: "+err.Error())
			}
		}
	}
}

// contextOf is what a receipt keeps of a job's key.
func (r *run) contextOf(end *ending) store.Parts {
	parts := r.plan.Survey.Context(end.node.Job)
	if end.retooled {
		return plan.Unsettled(parts)
	}
	return parts
}

func (r *run) logEntry() (entry logbook.Run) {
	if r.Data.Receipt != nil && r.Data.Receipt.Status == Current && r.Receipt != nil {
		entry.Saved = r.Receipt.Total()
	}
	byName := map[string]*ending{}
	for job, end := range r.ended {
		byName[job.Name] = end
	}
	for _, step := range r.Steps {
		entry.Saved += step.Saved
		end := byName[step.Name]
		job := logbook.Job{Name: step.Name, Outcome: step.Outcome, Duration: step.Duration, Value: end.value}
		// A job whose inputs were edited under it is not flaky for ending otherwise.
		if end.keep || !end.ran {
			job.Key = step.Key[:min(len(step.Key), logbook.KeyLength)]
		}
		entry.Jobs = append(entry.Jobs, job)
	}
	return entry
}
