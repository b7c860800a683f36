package share

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/public"
	results "github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// StatusReport is the `data` of `share status`.
type StatusReport struct {
	// Trunk is the branch that the stores and the signers were read from.
	Trunk  string        `json:"trunk"`
	Key    KeyStatus     `json:"key"`
	Stores []StoreStatus `json:"stores"`
	Jobs   []JobStatus   `json:"jobs"`
}

// KeyStatus says whether this clone can sign.
type KeyStatus struct {
	Fingerprint string `json:"fingerprint,omitempty"`
	// Signer is the key's name on the trunk, if it is admitted there.
	Signer  string `json:"signer,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// StoreStatus says whether a store works.
type StoreStatus struct {
	Name      string `json:"name"`
	Reachable bool   `json:"reachable"`
	// Writable needs a key that is admitted, and a store that takes a write.
	Writable bool   `json:"writable"`
	Problem  string `json:"problem,omitempty"`
}

// JobStatus says whether the team has a pass for one of HEAD's jobs.
type JobStatus struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Shared   bool   `json:"shared"`
	SharedBy string `json:"shared_by,omitempty"`
	// Reason says why it is not shared, and Changed what differs from the nearest pass that is.
	Reason  string   `json:"reason,omitempty"`
	Changed []string `json:"changed"`
}

// Status asks every store. One that does not work is no failure.
func Status(ctx context.Context, p *project.Project) (r result.Result, report StatusReport, err error) {
	t, err := openForCommand(ctx, p, false)
	if err != nil {
		return r, report, err
	}
	defer t.close()
	head, err := p.Repo.ResolveTyped(ctx, "HEAD")
	if err != nil {
		return r, report, err
	}
	planned, err := planOf(ctx, p, head, "")
	if err != nil {
		return r, report, err
	}
	report.Trunk = t.policy.Trunk
	var toSign string
	report.Key, toSign = t.keyStatus(ctx)
	report.Jobs = t.jobStatuses(ctx, planned)
	unread := t.failed()
	report.Stores = t.storeStatuses(ctx, report.Key.Signer != "")
	for _, problem := range t.signers.Problems {
		r.Hints = append(r.Hints, fmt.Sprintf("In %s on %s, %s.", t.policy.Signers, t.policy.Trunk, problem))
	}
	var builds []string
	for _, node := range planned.Nodes {
		if t.cache == nil && node.Job.Share && len(node.Job.Outputs) > 0 {
			builds = append(builds, node.Job.Name())
		}
	}
	if builds != nil {
		r.Hints = append(r.Hints, "A Git remote holds no outputs, so a clone that needs those of "+text.Names(builds)+
			" still makes them. To share those too, set share.url.")
	}
	missing := slices.DeleteFunc(slices.Clone(report.Jobs), func(job JobStatus) bool { return job.Shared })
	r.Data = report
	r.Message = fmt.Sprintf("The team has a pass for %d of the %s of %s.", len(report.Jobs)-len(missing), text.Count(len(report.Jobs), "job"), head.Short())
	// Reading needs no key, so a clone that has none needs one only to share what is missing.
	if len(missing) > 0 || report.Key.Fingerprint != "" {
		r.NextAction = toSign
	}
	if unread != nil && len(missing) > 0 {
		r.Message = fmt.Sprintf("%s could not be read, so it is not known what the team has for %d of the %s of %s.",
			text.Names(unread), len(missing), text.Count(len(report.Jobs), "job"), head.Short())
		r.NextAction = "Check the store's address and your access to it, then run: git discern share status"
	}
	return r, report, ctx.Err()
}

func (t *team) keyStatus(ctx context.Context) (status KeyStatus, next string) {
	signer, err := findSigner(ctx, t.repo)
	if err == nil {
		status.Fingerprint = signer.Fingerprint()
		admission, refusal := t.signers.Admit(signer.Public, time.Now())
		if refusal == nil {
			if status.Signer = admission.Voucher.Signer; t.remote != nil {
				t.remote.WriteAs(admission.Key)
			}
			return status, ""
		}
		err = t.notASigner(signer, refusal)
	}
	status.Problem = result.AsFailure(err).Message
	return status, result.AsFailure(err).NextAction
}

func (t *team) storeStatuses(ctx context.Context, canSign bool) (statuses []StoreStatus) {
	for _, s := range t.stores {
		statuses = append(statuses, StoreStatus{Name: s.name, Reachable: s.works()})
	}
	if canSign {
		t.inEach(func(s *store) error { return s.TryWrite(ctx) })
	}
	for i, s := range t.stores {
		if statuses[i].Writable = canSign && s.works(); s.problem != nil {
			statuses[i].Problem = t.describe(s.problem)
		}
	}
	return statuses
}

func (t *team) jobStatuses(ctx context.Context, planned *plan.Plan) (statuses []JobStatus) {
	// The first topic has a store answer even where no job can be shared.
	topics, keys := []claim.Topic{claim.OfJob("")}, []string{}
	for _, node := range planned.Nodes {
		k := planned.Checkout.Infer.Key(node)
		topics, keys = append(topics, claim.OfKey(k), claim.OfJob(node.Job.Name())), append(keys, k)
	}
	t.read(ctx, topics)
	found := t.vouchInAll(keys)
	offered := map[string][]*results.Result{}
	for _, pass := range t.withOutputs(ctx, found.inOrder(keys), blobs.Open(t.repo.Admin, 0), true) {
		offered[pass.Key] = append(offered[pass.Key], pass)
	}
	for i, node := range planned.Nodes {
		j, k := planned.View(node), keys[i]
		status := JobStatus{Name: node.Job.Name(), Key: k, Reason: public.WhyNeverShared(j)}
		pass, mismatches := plan.NearestAmong(j, offered[k])
		switch {
		case status.Reason != "":
		case pass != nil && len(mismatches) > 0:
			status.Changed, status.Reason = describeMiss(ctx, j, pass, mismatches)
		case pass != nil && planned.IsOutranked(j, pass):
			status.Reason = "it failed here, which outranks the pass of " + pass.SharedBy
		case pass != nil:
			status.Shared, status.SharedBy = true, pass.SharedBy
		case !found.withdrawn[k].IsZero():
			status.Reason = "its pass was withdrawn, as a signer has seen it fail"
		case found.refused[k] != nil:
			status.Reason = found.refused[k].Error()
		default:
			status.Changed, status.Reason = t.explain(ctx, j)
		}
		if !status.Shared {
			pass = planned.Decide(node).Result
		}
		planned.End(node, pass)
		status.Changed = result.List(status.Changed)
		statuses = append(statuses, status)
	}
	return statuses
}

// explain compares a job with the one of its recent shared passes that differs least.
func (t *team) explain(ctx context.Context, j *view.Job) (changed []string, reason string) {
	const mostCompared = 16
	var recent []*results.Result
	for _, s := range t.stores {
		for _, record := range s.records {
			at := slices.IndexFunc(record.Passes, func(r *results.Result) bool {
				return r.Name == j.Node().Job.Name() && r.Outcome.Passed()
			})
			if at < 0 || len(recent) == mostCompared {
				continue
			}
			if voucher, err := record.Verify(t.signers, t.policy.Project, time.Now()); err == nil {
				recent = append(recent, public.Received(record.Passes[at], voucher, nil))
			}
		}
	}
	if nearest, mismatches := plan.NearestAmong(j, recent); len(mismatches) > 0 {
		return describeMiss(ctx, j, nearest, mismatches)
	}
	if t.failed() != nil {
		return nil, "unknown, as a store could not be read"
	}
	return nil, "no pass is shared"
}

func describeMiss(
	ctx context.Context, j *view.Job, pass *results.Result, mismatches []fact.Mismatch,
) (changed []string, reason string) {
	changes := plan.Describe(ctx, j, pass, mismatches)
	return changes.Labels(), fmt.Sprintf("differs from the pass of %s in: %s", pass.SharedBy, changes)
}
