// Package setup lays a project's machinery, keeps its host files current, and
// takes it all out again. Each command makes one plan from what is on disk, so
// one that was killed is completed by running it again.
package setup

import (
	"context"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// A Report is a result, with the plan behind it.
type Report struct {
	result.Result
	Changes
	// Brief is set when setup was started and is not finished.
	Brief string
	// IsForPeople says that the project has chosen no agents, so the brief gives no orders.
	IsForPeople bool

	draft Draft
}

// Changes is the `data` of refresh and uninstall, and a part of setup's.
type Changes struct {
	DryRun bool `json:"dry_run"`
	// Plan has what was done, or in a dry run what would be.
	Plan []string `json:"plan"`
	// RemovedHooks has the commands of the stale DevRites hooks.
	RemovedHooks []string `json:"removed_hooks,omitempty"`
}

func (r *Report) run(ctx context.Context, plan effect.Plan) error {
	if err := plan.Run(ctx, r.DryRun); err != nil {
		return err
	}
	r.Plan = plan.Summaries()
	return nil
}

// conclude words a command that is nothing but its plan.
func (r *Report) conclude(done, nothing string) {
	r.Data = r.Changes
	switch {
	case len(r.Plan) == 0:
		r.Message = nothing
	case r.DryRun:
		r.Message = "Dry run: " + text.Count(len(r.Plan), "change") + " would be made."
	default:
		r.Message = done
	}
}
