package plan

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Question is what a receipt is asked to answer.
type Question struct {
	Options
	// NeedsFiles says that it answers only while its jobs' outputs are in place.
	NeedsFiles bool
}

// OfTheGate asks whether the whole gate has passed. No pass expires by it.
func OfTheGate() Question { return Question{Options: Options{Goal: graph.Goal{Command: graph.Done}}} }

// WhyStale says why a receipt does not answer for a worktree, or is "" if it does. r may be nil.
func WhyStale(ctx context.Context, c *view.Checkout, r *receipt.Receipt, q Question) string {
	switch {
	case r == nil:
		return "there is none"
	case r.Commit != c.Tree.Head.Commit:
		return fmt.Sprintf("it is for %s, and HEAD has moved", r.Commit.Short())
	case !c.Tree.IsClean():
		return "there are uncommitted changes: " + text.Names(c.Tree.Dirty)
	case !c.Tree.IsExact():
		return "the checkout leaves out " + text.Names(c.Tree.Absent)
	case q.Goal.IsWholeGate() && !coversBase(c, r):
		return "the base has changed"
	}
	q.TrustsBase = q.TrustsBase && r.Base == c.Base
	p, err := Make(ctx, c, store.Open(c.Project.Repo.Admin), q.Options)
	if err != nil {
		return err.Error()
	}
	recorded := make(map[string]*store.Result, len(r.Jobs))
	for _, job := range r.Jobs {
		recorded[job.Name] = job
	}
	for _, node := range p.Nodes {
		if node.MeasureOnly {
			continue
		}
		job := recorded[node.Job.Name()]
		if why := p.whyNotCovered(ctx, node, job, q); why != "" {
			return why
		}
		isJudgedAsNow := func(m standard.Measurement) bool { return m == standard.Judge(node.Job, m.Value) }
		if node.Job.Standard != nil && !slices.ContainsFunc(r.Standards, isJudgedAsNow) {
			return "the limit changed for " + job.Name
		}
		p.End(node, job)
	}
	if q.Goal.IsWholeGate() && len(r.Jobs) != len(p.Nodes) {
		return "a job was removed"
	}
	return ""
}

// coversBase reports whether the receipt's review of the config holds for the checkout's base too.
// A base decides nothing else, so a push of the trunk leaves a receipt current.
func coversBase(c *view.Checkout, r *receipt.Receipt) bool {
	if r.Base == c.Base || c.Base == r.Commit {
		return true
	}
	base, err := c.BaseConfig()
	if err != nil || c.Base == "" {
		return false
	}
	isReviewed := r.Base != "" && digests.Of(base.Source) == r.BaseConfig
	return isReviewed || bytes.Equal(base.Source, c.Config.Source)
}

func (p *Plan) whyNotCovered(ctx context.Context, node *graph.Node, job *store.Result, q Question) string {
	name, j := node.Job.Name(), p.View(node)
	switch {
	case job == nil:
		return name + " is new"
	case job.Facts.IsZero() && job.Outcome != result.Skipped:
		return "an earlier release recorded it"
	case job.Facts.IsZero():
		if j.HasNoFiles || p.scopes.isVouchedFor(node) {
			return ""
		}
		return name + " was skipped on the word of --base"
	case len(j.Foreign) > 0:
		return j.Foreign[0].Describe()
	}
	p.Checkout.Prefetch(job.Facts)
	if !fact.Holds(fact.Check(job.Facts, j)) {
		return describeStale(Describe(ctx, j, job, slices.Collect(fact.Check(job.Facts, j))), node.Job)
	}
	if p.IsOutranked(j, job) {
		return fmt.Sprintf("the pass of %s for %s no longer counts", job.SharedBy, name)
	}
	if !q.NeedsFiles {
		return ""
	}
	if restores, err := p.checkFiles(node, job); restores || err != nil {
		return "the outputs of " + name + " are not in place"
	}
	return ""
}

func describeStale(changes Changes, job *config.Job) string {
	return fmt.Sprintf("%s changed for %s", changes, job.Name())
}
