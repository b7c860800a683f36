package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/shared"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/trust"
)

// A lookup is a question to the team's stores.
type lookup struct {
	asked time.Time
	// leastWait is how long even the quickest job waits for it.
	leastWait time.Duration
	// answered is closed once found and hints are set.
	answered chan struct{}
	found    []*store.Result
	hints    []string
	cancel   func()
	// isEntered says that the plan has the answer.
	isEntered bool
}

// askTeam looks up the results that would spare a run. It returns when they have come, or when
// the quickest job has waited as long as it would take. The others wait in awaitTeam.
func (r *run) askTeam(ctx context.Context) {
	c, nodes := r.start, r.worthALookup()
	if len(nodes) == 0 {
		return
	}
	policy, err := c.Sharing()
	if err != nil {
		r.report.hint("Nothing is shared: " + shared.Advice(err))
	}
	if policy == nil {
		return
	}
	const longestWait = time.Minute
	query := shared.Query{Policy: policy, DryRun: r.request.DryRun, StoreLimit: c.Config.Gate.StoreLimit}
	for _, node := range nodes {
		query.Keys = append(query.Keys, c.Infer.Key(node))
		query.Wait = min(query.Wait+r.usualTime(node), longestWait)
		query.SureWait = min(query.SureWait+r.history.Usual(node.Job.Name()), longestWait)
	}
	lookupCtx, cancel := context.WithCancel(ctx)
	r.team = &lookup{asked: time.Now(), leastWait: policy.Timeout, answered: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(r.team.answered)
		r.team.found, r.team.hints = r.shared.Lookup(lookupCtx, c.Project.Repo, query)
	}()
	if c.IsCommit() || r.request.DryRun {
		<-r.team.answered
	}
	byTime := func(a, b *graph.Node) int { return cmp.Compare(r.usualTime(a), r.usualTime(b)) }
	r.awaitTeam(ctx, slices.MinFunc(nodes, byTime))
}

func (r *run) worthALookup() []*graph.Node {
	if r.request.isOffline() || r.request.Rerun {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.plan.Nodes), func(node *graph.Node) bool {
		if !node.Job.Share || node.Job.Cache.Never {
			return true
		}
		return r.forecast.Of(node).Action != plan.Run
	})
}

func (r *run) usualTime(node *graph.Node) time.Duration {
	// A fetch over SSH takes about 12 round trips.
	const ifNeverTimed = 10 * time.Second
	return cmp.Or(r.history.Usual(node.Job.Name()), ifNeverTimed)
}

// awaitTeam waits for the answer as long as a job would take. It may be called from any goroutine.
func (r *run) awaitTeam(ctx context.Context, node *graph.Node) {
	if r.team == nil {
		return
	}
	// The tool that asks has a limit of its own, and then says why it gave up.
	const grace = 500 * time.Millisecond
	var timeUp <-chan time.Time
	if usual := r.history.Usual(node.Job.Name()); usual > 0 && r.team.leastWait > 0 {
		timeUp = time.After(time.Until(r.team.asked.Add(max(usual, r.team.leastWait) + grace)))
	}
	select {
	case <-r.team.answered:
	case <-timeUp:
	case <-ctx.Done():
	}
	r.locked(r.enterAnswer)
}

func (r *run) enterAnswer() {
	select {
	case <-r.team.answered:
	default:
		return
	}
	if r.team.isEntered {
		return
	}
	r.team.isEntered, r.plan.Offered = true, map[string][]*store.Result{}
	r.report.hint(r.team.hints...)
	for _, each := range r.team.found {
		r.plan.Offered[each.Name] = append(r.plan.Offered[each.Name], each)
	}
	if len(r.team.found) > 0 {
		r.predict()
	}
}

// stopAsking ends a lookup that the jobs have overtaken.
func (r *run) stopAsking() {
	if r.team != nil {
		r.team.cancel()
		<-r.team.answered
	}
}

// Share pushes the passes behind receipts, if the project shares and this clone
// has a key. Whatever goes wrong is a hint.
func (g *Gate) Share(
	ctx context.Context, p *project.Project, receipts []*receipt.Receipt, request Request, report *Report,
) {
	if request.DryRun || request.isOffline() {
		return
	}
	if len(receipts) == 0 {
		return
	}
	policy, err := trust.Read(ctx, p)
	debuglog.Ignore(err, "read whom the trunk trusts")
	if policy != nil {
		pushed, hints := g.shared.Push(ctx, p.Repo, policy, receipts)
		report.hint(hints...)
		if report.Data.Pushed = pushed; len(pushed) > 0 {
			report.Message += " Shared: " + text.Names(pushed) + "."
		}
	}
}

// isOffline holds for a commit too: nobody has a pass for that yet, so it need not wait for the network.
func (r Request) isOffline() bool {
	if r.Offline || r.Staged {
		return true
	}
	return shared.IsOffline()
}
