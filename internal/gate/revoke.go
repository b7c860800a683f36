package gate

import (
	"github.com/git-discern/git-discern/internal/effect"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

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
