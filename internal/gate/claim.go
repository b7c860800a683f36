package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// claim makes this run the one that works out a result which another worktree may want at the same time.
// It is advisory: after any error, the job just runs.
func (r *run) claim(ctx context.Context, node *graph.Node) (release func(), hasWaited bool) {
	repo, job := r.start.Project.Repo, node.Job
	switch {
	case r.request.Rerun, job.Cache.Never, node.Producer != nil:
		return func() {}, false
	case len(repo.LinkedAdminDirs()) == 0:
		return func() {}, false
	}
	var name string
	r.locked(func() {
		if !r.forecast.IsForced(node) {
			name = r.plan.Claim(node)
		}
	})
	if name == "" {
		return func() {}, false
	}
	held, err := r.Executor.Locks.Take(ctx, locks.Request{
		Admin: repo.Admin, Entry: adminstate.JobClaims, Name: name, Dir: repo.Root,
		Waiting: func(holder locks.Holder) string {
			return fmt.Sprintf("Waiting for %v, which is running %s on the same inputs", holder, job.Name())
		},
	})
	if err != nil {
		debuglog.Ignore(err, "claim "+job.Name())
		return func() {}, false
	}
	return func() {
		// Whoever locks the removed file only runs the job beside a third.
		debuglog.Ignore(os.Remove(filepath.Join(repo.Admin.Path(adminstate.JobClaims), name)), "remove a claim")
		held.Release()
	}, held.Waited || r.plan.Store.HasChanged(job.Name())
}
