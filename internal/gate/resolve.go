package gate

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// resolve decides a job whose needs have ended, and replays or runs it. It may be called from any goroutine.
func (r *run) resolve(ctx context.Context, node *graph.Node) (o *Outcome) {
	defer r.locked(func() { r.end(o) })
	o = &Outcome{Node: node, Status: result.Skipped}
	r.awaitTeam(ctx, node)
	var d plan.Decision
	var isReady bool
	r.locked(func() {
		if isReady = r.havePassed(node.Needs); isReady {
			d = r.decide(node)
		}
	})
	if !isReady {
		return o // Under --keep-going, a fixer that it needs may have failed.
	}
	if d.Action != plan.Run {
		reused, err := r.reuse(ctx, node, d)
		if err == nil {
			return reused
		}
		return r.runInstead(ctx, node, err)
	}
	if !r.supplyNeeds(ctx, node) {
		return o
	}
	release, hasWaited := r.claim(ctx, node)
	defer release()
	if ctx.Err() != nil {
		return &Outcome{Node: node, Status: result.Cancelled}
	}
	if hasWaited {
		r.plan.Store.Reload(node.Job.Name())
		r.locked(func() { d = r.decide(node) })
	}
	if d.Action == plan.Run {
		return r.runJob(ctx, node, d)
	}
	reused, err := r.reuse(ctx, node, d)
	if err != nil {
		return r.runInstead(ctx, node, err)
	}
	return reused
}

func (r *run) havePassed(nodes []*graph.Node) bool {
	return !slices.ContainsFunc(nodes, func(node *graph.Node) bool {
		o := r.outcomes[node]
		return o == nil || !o.letsOthersRun()
	})
}

func (r *run) decide(node *graph.Node) plan.Decision {
	r.plan.Checkout.RenewTools()
	if node.Producer != nil && !node.IsSkipped {
		switch {
		case r.outcomes[node.Producer].Ran():
			return r.plan.ToRun(node) // Its number may differ from run to run.
		case node.MeasureOnly:
			return plan.Decision{Action: plan.Skip}
		}
	}
	if r.forecast.IsForced(node) {
		return r.plan.ToRun(node)
	}
	return r.plan.Decide(node)
}

// runInstead is for a job whose outputs could not be put back.
func (r *run) runInstead(ctx context.Context, node *graph.Node, why error) *Outcome {
	if ctx.Err() != nil {
		return &Outcome{Node: node, Status: result.Cancelled}
	}
	if !r.supplyNeeds(ctx, node) {
		return &Outcome{Node: node, Status: result.Skipped}
	}
	var d plan.Decision
	r.locked(func() { d = r.plan.ToRun(node) })
	d.Unrestored = why
	return r.runJob(ctx, node, d)
}

// replayWhatIsSure ends the jobs that neither run nor wait for one that does, and returns the others.
func (r *run) replayWhatIsSure(ctx context.Context) []*graph.Node {
	var sure []*graph.Node
	isSure := map[*graph.Node]bool{}
	mayWait := func(need *graph.Node) bool { return !isSure[need] && !r.havePassed([]*graph.Node{need}) }
	for _, node := range r.plan.Nodes {
		switch {
		case r.outcomes[node] != nil:
		case r.forecast.Of(node).Action == plan.Run, slices.ContainsFunc(node.Needs, mayWait):
		default:
			sure, isSure[node] = append(sure, node), true
		}
	}
	reused := make([]*Outcome, len(sure))
	// The file system does most of the work, and often waits.
	_ = parallel.Each(len(sure), 2*parallel.CoreCount(), func(i int) error {
		reused[i], _ = r.reuse(ctx, sure[i], r.forecast.Of(sure[i])) // The schedule meets the error again.
		return nil
	})
	for i, node := range sure {
		if reused[i] != nil && r.havePassed(node.Needs) {
			r.end(reused[i])
		}
	}
	return slices.DeleteFunc(slices.Clone(r.plan.Nodes), func(node *graph.Node) bool { return r.outcomes[node] != nil })
}

// reuse is the outcome of a job that does not run. It fails if the job's outputs cannot be put back.
func (r *run) reuse(ctx context.Context, node *graph.Node, d plan.Decision) (*Outcome, error) {
	o := &Outcome{Node: node, Status: result.Replayed, Result: d.Result}
	if d.Action == plan.Skip {
		o.Status, o.Detail, o.isNoObstacle = result.Skipped, d.Why, true
	}
	if d.Result == nil || d.Result.Facts.IsZero() {
		return o, nil
	}
	if d.Result.Outputs != "" && plan.KeepsFiles(node.Job) {
		o.restored = new(0)
	}
	if d.Restores {
		if err := r.restore(ctx, o); err != nil {
			return nil, err
		}
	}
	if node.Job.Standard != nil {
		o.holdToLimit(*d.Result.Value, "")
	}
	if d.Result.IsAbsent && plan.KeepsFiles(node.Job) {
		o.Detail = "its files are absent, and --only " + text.ShellQuote(node.Job.Name()) + " makes them"
	}
	r.locked(func() { o.isProvisional = r.mayBeNeeded[node] && !r.plan.HasFiles(node, d.Result) })
	r.touch(ctx, d)
	return o, nil
}

// touch keeps what a replay has used from being among the first to go.
func (r *run) touch(ctx context.Context, d plan.Decision) {
	used := d.Earlier
	if used == nil {
		used = []*store.Result{d.Result}
	}
	for _, each := range used {
		debuglog.Ignore(r.plan.Store.Touch(ctx, each), "touch the result of "+each.Name)
	}
	if d.Result.Outputs != "" {
		blobs.Open(r.start.Project.Repo.Admin, r.start.Config.Gate.StoreLimit).Touch(d.Result.Outputs)
	}
}

// restore puts the files of a replay in place.
func (r *run) restore(ctx context.Context, o *Outcome) error {
	var set *outputs.Set
	r.locked(func() { set = r.plan.Outputs(o.Node) })
	done, err := set.Restore(ctx, plan.Wanted(o.Result))
	r.locked(func() {
		r.restoredAt = max(r.restoredAt, done.Newest)
		r.plan.Checkout.Forget()
		if done.Files > 0 {
			r.plan.Checkout.DoubtTools()
		}
		if err == nil && o.restored != nil {
			*o.restored += done.Files
		}
	})
	return err
}

// settleRestored waits until any edit of a restored file is sure to get a new ctime.
func (r *run) settleRestored() {
	var newest int64
	r.locked(func() { newest = r.restoredAt })
	if newest > 0 {
		digests.Settle(newest)
	}
}

// supplyNeeds gives a job that has to run all that its needs would have left, had they run.
// It reports whether they have all passed.
func (r *run) supplyNeeds(ctx context.Context, node *graph.Node) bool {
	for _, need := range node.Needs {
		readsOutput := need == node.Producer
		if !r.supply(ctx, need, readsOutput) {
			return false
		}
	}
	return true
}

// supply puts back the files of a job that was replayed, or runs it if they cannot be had or if isRunWanted.
func (r *run) supply(ctx context.Context, node *graph.Node, isRunWanted bool) bool {
	var o *Outcome
	current := func() { o = r.outcomes[node] }
	r.locked(current)
	// Two jobs may need it at once.
	o.supplying.Lock()
	defer o.supplying.Unlock()
	r.locked(current)
	switch {
	case o.Ran():
		return o.letsOthersRun()
	case o.Result == nil:
		return true
	case o.isSupplied && !isRunWanted:
		return true
	case !r.supplyNeeds(ctx, node):
		return false
	case o.Result.Facts.IsZero():
		return true
	}
	var hasFiles bool
	var d plan.Decision
	r.locked(func() { hasFiles, d = r.plan.HasFiles(node, o.Result), r.plan.ToRun(node) })
	if hasFiles && !isRunWanted {
		if o.isSupplied = r.restore(ctx, o) == nil; o.isSupplied {
			return true
		}
	}
	again := r.runJob(ctx, node, d)
	r.locked(func() { r.end(again) })
	return again.letsOthersRun()
}
