package receipt

import (
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trust"
)

// A Subject is what a receipt may speak for: some jobs, on a tree.
type Subject struct {
	Tree *snapshot.Tree
	Base git.ID
	// HasLapsedSkips says that Base no longer speaks for the scopes that were skipped by it.
	HasLapsedSkips bool
	Jobs           []*config.Job
	// Context gives the parts of a job's key that the commit does not decide.
	Context func(*config.Job) key.Parts
	// Differing lists the local files for which a job's pass does not hold here.
	Differing func(*config.Job, local.Seen) []string
	// Honours reports whether a pass from the team still counts.
	Honours func(key.Key, *trust.Voucher) bool
	// Distrusted names a signer among the vouchers who no longer counts, or is "".
	Distrusted func(trust.Vouchers) string
	// Asked is when a verdict was asked for. It is zero if none was, and then no pass has expired.
	Asked time.Time
}

// WhyStale says why a gate receipt is not current, or "" if it is. The
// subject's jobs are the whole gate. r may be nil.
func (r *Receipt) WhyStale(s Subject) string {
	if why := r.WhyNotCovering(s); why != "" {
		return why
	}
	switch {
	case len(r.Jobs) != len(s.Jobs):
		return "a job was removed"
	case r.Base != s.Base:
		return "the base has changed"
	case s.HasLapsedSkips:
		return "its base has landed with no gate of its own"
	}
	return ""
}

// WhyNotCovering says why a receipt does not speak for the subject's jobs, or
// "" if it does. r may be nil.
func (r *Receipt) WhyNotCovering(s Subject) string {
	switch {
	case r == nil:
		return "there is none"
	case r.Commit != s.Tree.Head.Commit:
		return fmt.Sprintf("it is for %s, and HEAD has moved", r.Commit.Short())
	case !s.Tree.IsClean():
		return "there are uncommitted changes: " + text.Names(s.Tree.Dirty)
	case !s.Tree.IsExact():
		return "the checkout leaves out " + text.Names(s.Tree.Absent)
	}
	covered := r.ByName()
	for _, job := range s.Jobs {
		recorded, found := covered[job.Name()]
		if !found {
			return job.Name() + " is new"
		}
		if changed := recorded.Context.Changed(s.Context(job)); len(changed) > 0 {
			return fmt.Sprintf("%s changed for %s", text.Names(changed), job.Name())
		}
		if recorded.Outcome != result.Skipped {
			if differing := s.Differing(job, recorded.Local); len(differing) > 0 {
				return fmt.Sprintf("%s changed for %s", local.Describe(differing), job.Name())
			}
			if !s.Asked.IsZero() && !job.Cache.Allows(recorded.At, s.Asked) {
				return fmt.Sprintf("%s has cache = %s", job.Name(), job.Cache)
			}
		}
		if recorded.Voucher != nil && !s.Honours(recorded.Key, recorded.Voucher) {
			return fmt.Sprintf("the pass of %s for %s no longer counts", recorded.SharedBy, job.Name())
		}
		if len(recorded.BuiltOn) > 0 && s.Distrusted(recorded.BuiltOn) != "" {
			return fmt.Sprintf("%s ran on outputs from %s, which no longer count", job.Name(), s.Distrusted(recorded.BuiltOn))
		}
		isJudgedAsNow := func(m standard.Measurement) bool { return m == standard.Judge(job, m.Value) }
		if job.Standard != nil && !slices.ContainsFunc(r.Standards, isJudgedAsNow) {
			return "the limit changed for " + job.Name()
		}
	}
	return ""
}

// ByName returns the receipt's jobs by their step names. r may be nil.
func (r *Receipt) ByName() map[string]Job {
	if r == nil {
		return nil
	}
	jobs := make(map[string]Job, len(r.Jobs))
	for _, job := range r.Jobs {
		jobs[job.Name] = job
	}
	return jobs
}
