package gate

import (
	"context"
	"log/slog"
	"slices"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
)

// supersedes picks the stored results that the job's own makes needless, or shows to be wrong.
func (j *jobRun) supersedes(earlier *store.Result) bool {
	isHeld := slices.ContainsFunc(j.held, earlier.Is)
	switch {
	case !earlier.Outcome.Passed():
		return isHeld || !earlier.IsSure()
	case !j.Status.Passed():
		return isHeld
	case slices.ContainsFunc(j.decision.Earlier, earlier.Is):
		return true
	}
	// Another pass that holds here may also hold where this one does not.
	if !isHeld {
		return earlier.HasFactsOf(j.Result)
	}
	// It holds here, so the job could not know of those.
	return earlier.DiffersOnlyInVariables(j.Result)
}

// store keeps the results of jobs whose facts have been confirmed, and their failures.
func (r *run) store(ctx context.Context, jobs []*jobRun) {
	var all []store.Latest
	var owners []*jobRun
	for _, j := range jobs {
		if latest := j.toStore(); latest != nil {
			all = append(all, store.Latest{Result: latest, Supersedes: j.supersedes})
			owners = append(owners, j)
		}
	}
	if len(all) == 0 {
		return
	}
	for i, err := range r.plan.Store.PutAll(ctx, all) {
		j := owners[i]
		debuglog.Ignore(err, "store the result of "+j.Result.Name)
		hasWrongPass := j.Status.Red() && j.held != nil
		if err != nil && hasWrongPass {
			j.lastAttempt().hints = append(j.lastAttempt().hints,
				"An earlier pass of "+j.Result.Name+" could not be removed from the store. Use --rerun until it can be.")
		}
	}
}

// toStore returns nil if there is nothing to keep.
func (j *jobRun) toStore() *store.Result {
	ended := j.Result
	switch {
	case j.Audit != nil:
		return nil
	case j.Status.Red():
		failure := *ended
		failure.Attempts, failure.Made = j.earlierFailures()+len(j.Attempts), fact.Set{}
		if len(j.held) > 0 {
			failure.At = j.held[0].At
		}
		return &failure
	case !j.isStorable(), j.changedTree:
		return nil
	}
	unknown := slices.DeleteFunc(ended.Facts.List(), func(f fact.Fact) bool { return f.State != fact.Unknown })
	// A per_file job's result speaks for each file that it passed, though others have changed.
	if ended.Passed != "" {
		unknown = slices.DeleteFunc(unknown, plan.IsFileArgs)
	}
	if len(unknown) > 0 {
		slog.Debug("a pass is not stored", "job", ended.Name, "unknown", unknown[0].Label())
		return nil
	}
	return ended
}
