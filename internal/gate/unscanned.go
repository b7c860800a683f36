package gate

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// unscanned are the fixers that have run since the worktree was last scanned.
// Those that write nothing share one scan, which has the last word on them all.
type unscanned struct {
	outcomes *Outcomes
	nodes    []*plan.Node
	wire     *snapshot.Tripwire
}

// add takes a fixer that is about to run.
func (u *unscanned) add(node *plan.Node) {
	planned := u.outcomes.Plan
	later := planned.Nodes[slices.Index(planned.Nodes, node)+1:]
	isFixerToRun := func(node *plan.Node) bool { return node.Job.Stage == config.Fix && node.Action == plan.Run }
	if len(u.nodes) == 0 && slices.ContainsFunc(later, isFixerToRun) {
		u.wire = planned.Snapshot.Tree.SetTripwire()
	}
	u.nodes = append(u.nodes, node)
}

// updatePlanFor makes the plan true for the fixer that comes next.
func (u *unscanned) updatePlanFor(ctx context.Context, next *config.Job) error {
	switch node := u.outcomes.Plan.Node(next.ID); {
	case len(u.nodes) == 0:
		return nil
	case !u.wire.IsQuiet():
		return u.scan(ctx)
	case node.Action == plan.Run && node.PassedFiles == 0:
		return nil
	}
	// A stored pass also rests on tools and ignored files, which the wire does not cover.
	return u.outcomes.replan(ctx, u.outcomes.Plan.Snapshot.Tree)
}

// scan finds out what the fixers did.
func (u *unscanned) scan(ctx context.Context) error {
	if len(u.nodes) == 0 {
		return nil
	}
	ran, before := u.nodes, u.outcomes.Plan.Snapshot.Tree
	u.wire.Close()
	u.nodes, u.wire = nil, nil
	after, err := before.Rescan(ctx)
	if err == nil {
		err = u.outcomes.replan(ctx, after)
	}
	if err != nil {
		return err
	}
	changed := after.Since(before).Changed
	for i, node := range ran {
		// Whoever made the change, no pass is kept that it bears on.
		now := u.outcomes.Plan.Node(node.Job.ID)
		did := fix{job: node.Job, keyHeld: now.Key == node.Key, unfixed: unfixedFiles(node, now, changed)}
		if i == len(ran)-1 {
			did.changed = changed
		}
		u.outcomes.fixes = append(u.outcomes.fixes, did)
	}
	return nil
}

func (all *Outcomes) replan(ctx context.Context, tree *snapshot.Tree) error {
	replanned, err := all.Plan.Remake(ctx, tree)
	if err == nil {
		all.Plan = replanned
	}
	return err
}
