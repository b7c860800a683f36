package share

import (
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/public"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	results "github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/share/bazel"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// An offer is a result that may leave this machine.
type offer struct {
	*results.Result
	uploads []bazel.Upload
	// view is its job in a fresh checkout of the commit. It is nil for the withdrawal of a pass.
	view *view.Job
}

// Kept is a job whose pass stays here.
type Kept struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// planOf links a commit's jobs as a fresh checkout would have them, with this worktree's tools.
func planOf(ctx context.Context, p *project.Project, commit, base git.ID) (*plan.Plan, error) {
	c, err := view.ScanCommit(ctx, p, commit, base)
	if err != nil {
		return nil, err
	}
	stored := results.Open(p.Repo.Admin)
	install.Ready(c, stored)
	return plan.Make(ctx, c, stored, plan.Options{Goal: graph.Goal{Command: graph.Done}, Asked: time.Now()})
}

// offersOf sorts the results of a receipt into those that may be shared, and the others.
// It adds the failures that may call for a shared pass to be withdrawn.
func offersOf(ctx context.Context, p *project.Project, r *receipt.Receipt) (offers []offer, kept []Kept, err error) {
	planned, err := planOf(ctx, p, r.Commit, r.Base)
	if err != nil {
		return nil, nil, err
	}
	publisher, local := public.NewPublisher(planned), blobs.Open(p.Repo.Admin, planned.Checkout.Config.Gate.StoreLimit)
	for _, node := range planned.Nodes {
		offers = append(offers, withdrawalsOf(planned.Store.Of(node.Job.Name()))...)
		at := slices.IndexFunc(r.Jobs, func(job *results.Result) bool { return job.Name == node.Job.Name() })
		if at < 0 {
			continue
		}
		recorded := r.Jobs[at]
		if recorded.Facts.IsZero() {
			planned.End(node, recorded)
			continue
		}
		published, why := publisher.Publish(node, recorded)
		planned.End(node, recorded)
		var uploads []bazel.Upload
		if why == "" {
			uploads, why = withUploads(ctx, published, node, local)
		}
		if why != "" {
			kept = append(kept, Kept{recorded.Name, why})
			continue
		}
		offers = append(offers, offer{published, uploads, planned.View(node)})
	}
	return offers, kept, nil
}

// withUploads narrows a result's stored files to those that a teammate may be given.
func withUploads(
	ctx context.Context, r *results.Result, node *graph.Node, local blobs.Store,
) (uploads []bazel.Upload, whyKept string) {
	var err error
	if r.Outputs, err = outputs.Declared(ctx, local, r.Outputs, node.Job.OutputPatterns()); err == nil {
		uploads, err = uploadsOf(local, r.Outputs)
	}
	if err != nil {
		return nil, "its outputs are no longer stored"
	}
	return uploads, ""
}

func withdrawalsOf(entry *results.Entry) (offers []offer) {
	for _, failure := range entry.Failures() {
		// A standard that missed its limit has measured what it did before.
		if failure.IsSure() && failure.Value == nil {
			withdrawal := &results.Result{Name: failure.Name, Key: failure.Key, Outcome: result.Failed, At: failure.Used}
			offers = append(offers, offer{Result: withdrawal})
		}
	}
	return offers
}
