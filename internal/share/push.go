package share

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/gitremote"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// PushOptions are the flags of `share push`.
type PushOptions struct {
	DryRun bool
	// Force uploads even what the stores seem to have.
	Force bool
}

// PushReport is the `data` of `share push`.
type PushReport struct {
	DryRun bool   `json:"dry_run,omitempty"`
	Signer string `json:"signer,omitempty"`
	// Pushed has the jobs whose passes a store gained, and Present those that all had.
	Pushed  []string `json:"pushed"`
	Present []string `json:"present"`
	Kept    []Kept   `json:"kept"`

	hints []string
}

// Push signs and uploads the passes behind HEAD's receipt.
func Push(ctx context.Context, p *project.Project, options PushOptions) (r result.Result, report PushReport, err error) {
	defer func() {
		report.Pushed, report.Present, report.Kept = result.List(report.Pushed), result.List(report.Present), result.List(report.Kept)
		r.Data, r.Hints = report, report.hints
	}()
	t, err := openForCommand(ctx, p, options.DryRun)
	if err != nil {
		return r, report, err
	}
	defer t.close()
	signer, err := findSigner(ctx, p.Repo)
	if err != nil {
		return r, report, err
	}
	var receipts []*receipt.Receipt
	for _, stored := range receipt.For(p.Repo, adminstate.GateReceipt, p.Repo.Head.Commit) {
		receipts = append(receipts, stored.Receipt)
	}
	if receipts == nil {
		return r, report, result.Fail(result.NoReceipt, "HEAD has no receipt, so there is nothing to vouch for").Next("Run: git discern done")
	}
	report, err = t.push(ctx, p, signer, receipts, options)
	switch count := text.Count(len(report.Pushed), "job"); {
	case len(report.Pushed) == 0 && len(report.Present) > 0:
		r.Message = "Nothing to push: these passes are shared already."
	case len(report.Pushed) == 0:
		r.Message = "Nothing to push: no pass of this commit is yours to share."
	case options.DryRun:
		r.Message = fmt.Sprintf("Dry run: %s would be shared, as %s.", count, report.Signer)
	default:
		r.Message = fmt.Sprintf("Shared %s, as %s.", count, report.Signer)
	}
	return r, report, err
}

func (t *team) push(ctx context.Context, p *project.Project, signer signer, receipts []*receipt.Receipt, options PushOptions) (report PushReport, err error) {
	admission, hints, err := t.admit(ctx, p, signer, receipts[0].Commit)
	if err != nil {
		return report, err
	}
	report = PushReport{DryRun: options.DryRun, Signer: admission.Voucher.Signer, hints: hints}
	offers, err := report.gather(ctx, p, receipts)
	if err != nil || len(offers) == 0 {
		return report, err
	}
	if t.remote != nil {
		t.remote.WriteAs(admission.Key)
	}
	fresh, needy := t.lacking(ctx, offers, options.Force)
	if !options.DryRun {
		records, err := t.sign(ctx, signer, fresh)
		if err != nil {
			return report, err
		}
		t.write(ctx, needy, records, offers, options.Force)
	}
	if slices.ContainsFunc(needy, (*store).works) {
		report.Pushed = namesOf(fresh)
	}
	if err = cmp.Or(ctx.Err(), t.writeFailure()); err == nil {
		report.Present = slices.DeleteFunc(namesOf(offers), func(name string) bool { return slices.Contains(report.Pushed, name) })
	}
	return report, err
}

// admit also takes a key that only the commit enrols, as a newcomer's first
// branch does. Nobody uses its records until that has landed.
func (t *team) admit(ctx context.Context, p *project.Project, signer signer, commit git.ID) (signers.Admission, []string, error) {
	admission, refusal := t.signers.Admit(signer.Public, time.Now())
	if refusal == nil {
		return admission, nil, nil
	}
	own, _, _ := p.Objects.File(ctx, commit, path.Clean(t.policy.Signers))
	if admission, err := signers.Parse(trust.Lines(own)).Admit(signer.Public, time.Now()); err == nil {
		return admission, []string{fmt.Sprintf("Nobody will use these passes until %s on %s admits your key.", t.policy.Signers, t.policy.Trunk)}, nil
	}
	return admission, nil, t.notASigner(signer, refusal)
}

func (t *team) notASigner(signer signer, refusal error) error {
	return result.Fail(result.NotASigner, "the key %s %v on %s", signer.Fingerprint(), refusal, t.policy.Trunk).
		Next("Run `git discern share init`, commit %s, and land that.", t.policy.Signers)
}

// gather returns the receipts' offers, one for each key, and notes what is kept back.
func (r *PushReport) gather(ctx context.Context, p *project.Project, receipts []*receipt.Receipt) (all []offer, err error) {
	seen := map[key.Key]bool{}
	for _, each := range receipts {
		offers, kept, err := offersOf(ctx, p, each)
		if err != nil {
			return nil, err
		}
		for _, one := range offers {
			if !seen[one.Key] {
				seen[one.Key], all = true, append(all, one)
			}
		}
		r.Kept = append(r.Kept, slices.DeleteFunc(kept, func(k Kept) bool { return slices.Contains(r.Kept, k) })...)
	}
	return all, nil
}

// lacking returns the offers that some store lacks, and those stores.
func (t *team) lacking(ctx context.Context, offers []offer, force bool) (fresh []offer, needy []*store) {
	keys := make([]key.Key, len(offers))
	for i, each := range offers {
		keys[i] = each.Key
	}
	t.read(ctx, topicsOf(keys))
	isLacking := map[key.Key]bool{}
	for _, s := range t.stores {
		if s.backend == t.remote && s.works() {
			s.records = t.remote.Lasting(s.records)
		}
		there, lacksAny := t.vouch(s, keys).passes, false
		for _, each := range offers {
			if s.works() && (force || !there[each.Key].standsFor(each)) {
				isLacking[each.Key], lacksAny = true, true
			}
		}
		if lacksAny {
			needy = append(needy, s)
		}
	}
	return slices.DeleteFunc(slices.Clone(offers), func(each offer) bool { return !isLacking[each.Key] }), needy
}

// standsFor reports whether a pass in a store makes an offer needless, for a good while yet.
func (v vouched) standsFor(o offer) bool {
	return v.Key == o.Key && v.Outputs == o.Outputs && time.Since(v.signed) < trust.RecordLifetime/2 && !v.At.Before(o.At)
}

func (t *team) sign(ctx context.Context, signer signer, offers []offer) (records []*claim.Record, err error) {
	// A hardware key waits for a touch, which may never come.
	ctx, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	for some := range slices.Chunk(offers, claim.MaxPasses) {
		c := claim.Claim{Project: t.policy.Project, At: time.Now().UTC()}
		for _, each := range some {
			c.Passes = append(c.Passes, each.Pass)
		}
		record, err := claim.Sign(ctx, c, signer.Key)
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, result.Fail(result.NoKey, "the key %s could not sign: %s", signer.source, oneLine(err.Error())).
				Next("If it has a passphrase, add it to your agent with ssh-add. Then run: git discern share push")
		}
		records = append(records, record)
	}
	return records, nil
}

// write follows a read, so each store that still works has answered, and gets time.
func (t *team) write(ctx context.Context, needy []*store, records []*claim.Record, offers []offer, force bool) {
	t.inEach(func(s *store) (err error) {
		s.watch.WaitAtLeast(commandPatience)
		if s == t.cacheStore {
			defer func() { err = cmp.Or(err, t.cache.Trim(ctx)) }()
			if err := t.upload(ctx, offers, force); err != nil {
				return err
			}
		}
		if !slices.Contains(needy, s) {
			return nil
		}
		return s.Write(ctx, records)
	})
}

func (t *team) writeFailure() error {
	var faults []string
	next := "Once `git discern share status` finds it in order, run: git discern share push"
	for _, s := range t.stores {
		if !s.works() {
			faults = append(faults, fmt.Sprintf("%s: %s", s.name, t.describe(s.problem)))
		}
		if errors.Is(s.problem, git.ErrRejected) {
			next = "Have the remote allow pushes to " + gitremote.Prefix + "*, or name another store in [share]."
		}
	}
	if faults == nil {
		return nil
	}
	return result.Fail(result.StoreFailed, "the passes did not reach %s", strings.Join(faults, "; nor ")).Next("%s", next)
}

func namesOf(offers []offer) (names []string) {
	for _, each := range offers {
		if !slices.Contains(names, each.Job) {
			names = append(names, each.Job)
		}
	}
	return names
}
