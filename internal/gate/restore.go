package gate

import (
	"context"
	"runtime"
	"slices"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// restoreAll puts back the outputs of the replays after the fix stage. If that
// changes what has to run, it makes a new plan, and says so.
func (all *Outcomes) restoreAll(ctx context.Context) (replanned bool, err error) {
	nodes := slices.DeleteFunc(slices.Clone(all.Plan.Nodes), func(node *plan.Node) bool {
		return node.Job.Stage == config.Fix || node.Action != plan.Replay || !node.Restores || node.Waits
	})
	failures := len(all.unrestored)
	// The file system does most of the work, and often waits.
	_ = parallel.Each(len(nodes), 2*runtime.GOMAXPROCS(0), func(i int) error {
		all.restore(ctx, nodes[i])
		return nil
	})
	// A job's toolchain may name another's outputs.
	mayRekey := len(all.restored) > 0 && !all.isRekeyed &&
		slices.ContainsFunc(all.Plan.Nodes, func(node *plan.Node) bool { return len(node.Job.Toolchain) > 0 })
	if ctx.Err() != nil || len(all.unrestored) == failures && !mayRekey {
		return false, ctx.Err()
	}
	tree, err := all.Plan.Snapshot.Tree.Rescan(ctx)
	if err != nil {
		return false, err
	}
	all.Plan.Unrestored, all.isRekeyed = all.unrestored, true
	planned, err := all.Plan.Remake(ctx, tree)
	if err != nil {
		return false, err
	}
	all.Plan = planned
	all.startWatching()
	return true, nil
}

// restore reports whether a replay's outputs are now on disk. It may be called from any goroutine.
func (all *Outcomes) restore(ctx context.Context, node *plan.Node) bool {
	set := all.Plan.Snapshot.Outputs(node.Job)
	if set == nil || !node.Restores && !node.Waits {
		return true
	}
	done, err := set.Restore(ctx, node.Pass.Outputs)
	all.mu.Lock()
	defer all.mu.Unlock()
	if err != nil {
		all.unrestored[node.Job.ID] = err
		return false
	}
	all.restored[node.Job.ID] += done.Files
	all.restoredAt = max(all.restoredAt, done.Newest)
	return true
}

// replay is the outcome of a pass whose outputs are on disk.
func (all *Outcomes) replay(node *plan.Node) *Outcome {
	o, s := replay(node), all.Plan.Snapshot
	if node.Pass.Outputs == "" {
		return o
	}
	blobs.Open(s.Project.Repo.Admin, s.Config.Gate.StoreLimit).Touch(node.Pass.Outputs)
	all.mu.Lock()
	defer all.mu.Unlock()
	if o.restored = new(all.restored[node.Job.ID]); *o.restored > 0 && o.Detail == "" {
		o.Detail = text.Count(*o.restored, "file") + " restored"
	}
	return o
}

// settleRestored waits until any edit of a restored file is sure to get a new ctime.
func (all *Outcomes) settleRestored() {
	all.mu.Lock()
	newest := all.restoredAt
	all.mu.Unlock()
	if newest > 0 {
		digests.Settle(newest)
	}
}
