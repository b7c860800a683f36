package share

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/public"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	results "github.com/git-discern/git-discern/internal/gate/store"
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
	// Withdrawn has the jobs of which a shared pass has failed here, and no longer counts.
	Withdrawn []string `json:"withdrawn,omitempty"`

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
	hasReceipt := receipts != nil
	if !hasReceipt {
		// A red commit has no pass to share, but may have disproved one.
		receipts = []*receipt.Receipt{{Commit: p.Repo.Head.Commit}}
	}
	if p.Repo.Head.Commit != "" {
		report, err = t.push(ctx, p, signer, receipts, options)
	}
	if !hasReceipt && report.Withdrawn == nil {
		const problem = "HEAD has no receipt, so there is nothing to vouch for"
		return r, report, result.Fail(result.NoReceipt, problem).Next("Run: git discern done")
	}
	switch count := text.Count(len(report.Pushed), "job"); {
	case !hasReceipt:
		r.Message = "HEAD has no receipt, so no pass was shared."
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
		report.Pushed, report.Withdrawn = namesOf(fresh, result.OK), namesOf(fresh, result.Failed)
	}
	if report.Withdrawn != nil {
		const hint = "Shared passes that have failed here are withdrawn: %s."
		report.hints = append(report.hints, fmt.Sprintf(hint, text.Names(report.Withdrawn)))
	}
	if err = cmp.Or(ctx.Err(), t.writeFailure()); err == nil {
		report.Present = slices.DeleteFunc(namesOf(offers, result.OK), func(name string) bool {
			return slices.Contains(report.Pushed, name)
		})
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
	type identity struct {
		key     string
		outcome result.Outcome
	}
	seen := map[identity]bool{}
	for _, each := range receipts {
		offers, kept, err := offersOf(ctx, p, each)
		if err != nil {
			return nil, err
		}
		for _, one := range offers {
			if id := (identity{one.Key, one.Outcome}); !seen[id] {
				seen[id], all = true, append(all, one)
			}
		}
		r.Kept = append(r.Kept, slices.DeleteFunc(kept, func(k Kept) bool { return slices.Contains(r.Kept, k) })...)
	}
	return all, nil
}

// lacking returns the offers that some store lacks, and those stores.
func (t *team) lacking(ctx context.Context, offers []offer, force bool) (fresh []offer, needy []*store) {
	keys := make([]string, len(offers))
	for i, each := range offers {
		keys[i] = each.Key
	}
	t.read(ctx, topicsOf(keys))
	isLacking := map[*results.Result]bool{}
	for _, s := range t.stores {
		if s.backend == t.remote && s.works() {
			s.records = t.remote.Lasting(s.records)
		}
		there, lacksAny := t.vouch(s, keys), false
		for _, each := range offers {
			if s.works() && there.lacks(each, force) {
				isLacking[each.Result], lacksAny = true, true
			}
		}
		if lacksAny {
			needy = append(needy, s)
		}
	}
	return slices.DeleteFunc(slices.Clone(offers), func(each offer) bool { return !isLacking[each.Result] }), needy
}

func (f findings) lacks(o offer, force bool) bool {
	passes := f.passes[o.Key]
	if !o.Outcome.Passed() {
		return slices.ContainsFunc(passes, func(v vouched) bool { return v.At.Before(o.At) })
	}
	if o.At.Before(f.withdrawn[o.Key]) {
		return false // A teammate has seen it fail since.
	}
	return force || !slices.ContainsFunc(passes, func(v vouched) bool { return v.standsFor(o) })
}

// standsFor reports whether a pass in a store makes an offer needless, for a good while yet.
func (v vouched) standsFor(o offer) bool {
	_, expires := o.Facts.Find(fact.Age, "")
	switch {
	case v.Outputs != o.Outputs, time.Since(v.signed) > trust.RecordLifetime/2:
		return false
	case v.Is(o.Result):
		return true
	case expires && v.At.Before(o.At):
		return false
	}
	return fact.Holds(fact.Check(public.Received(v.Result, v.voucher, nil).Facts, o.view))
}

func (t *team) sign(ctx context.Context, signer signer, offers []offer) (records []*claim.Record, err error) {
	// A hardware key waits for a touch, which may never come.
	ctx, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	for _, some := range inRecords(offers) {
		c := claim.Claim{Project: t.policy.Project, At: time.Now().UTC(), Passes: some}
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

// inRecords divides the offers so that each part fits in a record.
func inRecords(offers []offer) (parts [][]*results.Result) {
	const room = claim.MaxBytes * 3 / 4
	size := room
	for _, each := range offers {
		encoded, _ := json.Marshal(each.Result)
		if size += len(encoded); size > room || len(parts[len(parts)-1]) == claim.MaxPasses {
			parts, size = append(parts, nil), len(encoded)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], each.Result)
	}
	return parts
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

func namesOf(offers []offer, outcome result.Outcome) (names []string) {
	for _, each := range offers {
		if each.Outcome == outcome && !slices.Contains(names, each.Name) {
			names = append(names, each.Name)
		}
	}
	return names
}
