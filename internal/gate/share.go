package gate

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/shared"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/trust"
)

// teamCache is the team's stores, as one run sees them. It asks them for the
// first plan only, and not for those that follow a fixer or the last job.
type teamCache struct {
	client   *shared.Client
	snapshot *plan.Snapshot
	dryRun   bool
	report   *Report
	hasAsked bool
}

// team returns nil for a run that is not to ask.
func (g *Gate) team(s *plan.Snapshot, request Request, report *Report) cache.Cache {
	if request.isOffline() {
		return nil
	}
	return &teamCache{client: &g.shared, snapshot: s, dryRun: request.DryRun, report: report}
}

// Lookup implements cache.Cache.
func (t *teamCache) Lookup(ctx context.Context, keys []key.Key) map[key.Key]cache.Pass {
	if t.hasAsked || len(keys) == 0 {
		t.hasAsked = true
		return t.client.Known(keys)
	}
	t.hasAsked = true
	policy, err := t.snapshot.Sharing()
	if err != nil {
		t.report.hint("Nothing is shared: " + shared.Advice(err))
	}
	if policy != nil {
		repo := t.snapshot.Project.Repo
		query := shared.Query{Policy: policy, DryRun: t.dryRun, StoreLimit: t.snapshot.Config.Gate.StoreLimit}
		query.Keys = slices.DeleteFunc(slices.Clone(keys), t.snapshot.Cache.HasFailed)
		t.report.hint(t.client.Lookup(ctx, repo, query)...)
	}
	return t.client.Known(keys)
}

// Share pushes the passes behind receipts, if the project shares and this clone
// has a key. Whatever goes wrong is a hint.
func (g *Gate) Share(ctx context.Context, p *project.Project, receipts []*receipt.Receipt, request Request, report *Report) {
	if len(receipts) == 0 || request.DryRun || request.isOffline() {
		return
	}
	if policy, _ := trust.Read(ctx, p); policy != nil {
		pushed, hints := g.shared.Push(ctx, p.Repo, policy, receipts)
		report.hint(hints...)
		if report.Data.Pushed = pushed; len(pushed) > 0 {
			report.Message += " Shared: " + text.Names(pushed) + "."
		}
	}
}

// isOffline holds for a commit too: nobody has a pass for that yet, so it need not wait for the network.
func (r Request) isOffline() bool { return r.Offline || r.Staged || shared.IsOffline() }

// voucher is nil unless the job was replayed from the team's pass.
func (o *Outcome) voucher() *trust.Voucher {
	if o.Ran() || o.Node.Action != plan.Replay || o.Result == result.Skipped {
		return nil
	}
	return o.Node.Pass.Shared
}

// traceSharedOutputs notes whose outputs each pass rests on, so that taking a
// signer out also takes back what was checked on their builds.
func (all *Outcomes) traceSharedOutputs() {
	for _, node := range all.Plan.Nodes {
		o := all.Of(node.Job)
		if o == nil {
			continue
		}
		if o.builtOn = o.Node.Pass.BuiltOn; !o.Ran() {
			continue
		}
		if o.Node.PassedFiles == 0 {
			o.builtOn = nil // The pass that was found was not used.
		}
		for _, dep := range node.Deps {
			if made := all.Of(dep.Job); made != nil {
				o.builtOn = o.builtOn.With(made.builtOn...)
				if voucher := made.voucher(); voucher != nil {
					o.builtOn = o.builtOn.With(*voucher)
				}
			}
		}
	}
}

// outrankSharedPasses notes the keys that failed, in a project that shares.
func outrankSharedPasses(ctx context.Context, outcomes *Outcomes, request Request) (hints []string) {
	failed := slices.DeleteFunc(slices.Clone(outcomes.red), func(o *Outcome) bool { return !o.Ran() })
	if len(failed) == 0 {
		return nil
	}
	if policy, _ := outcomes.Start.Sharing(); policy == nil && !outcomes.Start.Config.Share.IsSet {
		return nil
	}
	// The team shares the keys of the whole gate. A failure on some of its files, or in a part of it, speaks against those too.
	var whole *plan.Plan
	if !request.IsWholeGate() && len(request.Args) == 0 {
		s := *outcomes.Plan.Snapshot
		s.Among = nil
		goal := plan.Goal{Command: plan.Done, AllScopes: true, Rerun: true}
		whole, _ = plan.Make(ctx, s.WithTree(s.Tree), plan.Options{Goal: goal, Review: &weakening.Review{}})
	}
	for _, o := range failed {
		keys := []key.Key{o.Node.Key}
		if whole != nil && whole.Node(o.Node.Job.ID) != nil {
			keys = append(keys, whole.Node(o.Node.Job.ID).Key)
		}
		for _, k := range keys {
			if outcomes.Start.Cache.PutFailure(k, o.Node.Job.Name()) != nil {
				return []string{"This failure could not be stored, so a shared pass could hide it. Use --offline until it can be."}
			}
		}
	}
	return nil
}
