package gate

import (
	"context"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// revoke takes back what a red run has shown to be wrong: the stored pass of each
// job that failed, and the commit's receipts. It returns hints of what it could not.
func revoke(ctx context.Context, outcomes *Outcomes, request Request) (hints []string) {
	start := outcomes.Start
	hints = outrankSharedPasses(ctx, outcomes, request)
	for _, job := range start.Config.Jobs {
		// A pass with other local files may still be true.
		holdsHere := func(pass cache.Pass) bool { return len(start.Differing(job, pass.Local)) == 0 }
		if o := outcomes.Of(job); o != nil && o.Ran() && o.Result.Red() && forget(o.Node, request, start.Cache, holdsHere) != nil {
			hints = append(hints, "An earlier pass of "+job.Name()+" could not be removed from the store. Use --rerun until it can be.")
		}
	}
	// A failure on edited files, on the index or with other arguments says nothing of the commit.
	if failure, _ := failureOf(outcomes, request); failure == nil || !start.Tree.IsExact() || request.Staged || len(request.Args) > 0 {
		return hints
	}
	for _, entry := range []adminstate.Entry{adminstate.GateReceipt, adminstate.MeasurementReceipt} {
		for _, stored := range receipt.For(start.Project.Repo, entry, start.Tree.Head.Commit) {
			authority, err := effect.ProbeReceipts(stored.Admin)
			if err == nil {
				err = authority.Remove(entry)
			}
			if err != nil {
				hints = append(hints, "This commit's earlier receipt could not be revoked: "+err.Error())
			}
		}
	}
	return hints
}
