package share

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/plan"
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
	Name     string  `json:"name"`
	Key      key.Key `json:"key"`
	Shared   bool    `json:"shared"`
	SharedBy string  `json:"shared_by,omitempty"`
	// Reason says why it is not shared, and Changed which parts of the key
	// differ from the nearest pass that is.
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
	report.Jobs = t.jobStatuses(ctx, planned.Nodes)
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
		r.Hints = append(r.Hints, "A Git remote holds no outputs, so each clone still runs "+text.Names(builds)+". To share those too, set share.url.")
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

func (t *team) jobStatuses(ctx context.Context, nodes []*plan.Node) []JobStatus {
	// The first topic has a store answer even where no job can be shared.
	topics, keys := []claim.Topic{claim.OfJob("")}, []key.Key{}
	for _, node := range nodes {
		if node.Storable && node.Job.Share {
			topics, keys = append(topics, claim.OfKey(node.Key), claim.OfJob(node.Job.Name())), append(keys, node.Key)
		}
	}
	t.read(ctx, topics)
	found := t.vouchInAll(keys)
	whole := map[key.Key]bool{}
	for _, pass := range t.withOutputs(ctx, found.inOrder(keys), blobs.Open(t.repo.Admin, 0), true) {
		whole[pass.Key] = true
	}
	statuses, local := make([]JobStatus, len(nodes)), cache.Open(t.repo.Admin)
	for i, node := range nodes {
		status := JobStatus{Name: node.Job.Name(), Key: node.Key}
		switch pass, isFound := found.passes[node.Key]; {
		case !node.Storable || !node.Job.Share:
			status.Reason = whyKept(node, cache.Pass{}, true)
		case isFound && local.HasFailed(node.Key):
			status.Reason = "it failed here, which outranks the pass of " + pass.voucher.Signer
		case isFound && !node.Job.Cache.Allows(pass.At, time.Now()):
			status.Reason = "its pass is older than cache allows"
		case isFound && !whole[node.Key]:
			status.Reason = "it passed, but no store has its outputs"
		case isFound:
			status.Shared, status.SharedBy = true, pass.voucher.Signer
		case found.refused[node.Key] != nil:
			status.Reason = found.refused[node.Key].Error()
		default:
			status.Changed, status.Reason = t.explain(node)
		}
		status.Changed = result.List(status.Changed)
		statuses[i] = status
	}
	return statuses
}

// explain compares a job's key with that of its shared pass which differs least.
func (t *team) explain(node *plan.Node) (changed []string, reason string) {
	if reason = "no pass is shared"; t.failed() != nil {
		reason = "unknown, as a store could not be read"
	}
	for _, s := range t.stores {
		for _, record := range s.records {
			for _, pass := range record.Passes {
				if pass.Job != node.Job.Name() {
					continue
				}
				var differing []string
				if pass.Parts != nil {
					differing = pass.Parts.Changed(node.Parts)
				}
				if changed != nil && (differing == nil || len(differing) >= len(changed)) {
					continue
				}
				switch voucher, err := record.Verify(t.signers, t.policy.Project, time.Now()); {
				case err != nil:
				case differing == nil:
					reason = describeVariables(voucher.Signer, node.Parts)
				default:
					changed, reason = differing, fmt.Sprintf("differs from the pass of %s in: %s", voucher.Signer, strings.Join(differing, ", "))
				}
			}
		}
	}
	return changed, reason
}

// describeVariables explains a miss against a pass whose parts were kept back, since its key has a variable.
func describeVariables(signer string, own key.Parts) string {
	reason := "differs from the pass of " + signer + ", whose key has a variable and so cannot be compared; "
	if names := variablesIn(own); names != nil {
		return reason + "check that they have the same " + strings.Join(names, ", ")
	}
	return reason + "here the job is keyed by none"
}
