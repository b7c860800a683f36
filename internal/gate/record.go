package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// conclude words the run, and records its receipts if it earned them.
func conclude(outcomes *Outcomes, verdict Verdict, request Request, authority adminstate.Authority, report *Report) error {
	switch {
	case verdict.Failure != nil:
		report.Data.FailedStage = verdict.FailedStage
		return verdict.Failure
	case report.Data.StagedFixes:
		report.Message = "Prepared. Fixed and staged: " + text.Names(outcomes.Fixed)
	case request.Command == plan.Prepare && len(outcomes.Fixed) > 0:
		report.Message = "Prepared. Fixed: " + text.Names(outcomes.Fixed)
	case request.Command == plan.Prepare && len(report.Steps) == 0:
		report.Message = "Nothing to prepare: there is no fix job, generator or check job."
	case request.Command == plan.Prepare:
		report.Message = "Prepared, with nothing to fix."
	case request.Command == plan.Test:
		report.Message = "The tests passed."
	case !request.guardsStandards():
		report.Message = "Passed: " + text.Names(request.Only) + ". Only the whole gate earns a receipt."
	default:
		earned := newReceipt(outcomes, verdict)
		return report.addReceipt(earned, record(earned, verdict.Withheld, request, authority), request)
	}
	return nil
}

func newReceipt(outcomes *Outcomes, verdict Verdict) *receipt.Receipt {
	start, review := outcomes.Start, outcomes.Plan.Review
	earned := &receipt.Receipt{
		Commit: start.Tree.Head.Commit, Tree: start.Tree.Head.Tree, Base: start.Base, TrunkTip: start.TrunkTip,
		Engine: suite.Version(), At: time.Now().UTC(), GateChanges: review.GateChanges, LocalFiles: verdict.LocalFiles,
	}
	for _, loosened := range review.Loosened {
		earned.AllowLooser = append(earned.AllowLooser, loosened.Name)
	}
	for _, job := range start.Config.Jobs {
		o := outcomes.Of(job)
		if o == nil || o.Node.MeasureOnly {
			continue
		}
		step, context := o.Step(), outcomes.Plan.Snapshot.Keys.Context(job)
		if verdict.ToolchainChanged[job.ID] {
			context = context.WithUnknownToolchain()
		}
		manifest, root := o.outputs()
		earned.Jobs = append(earned.Jobs, receipt.Job{
			Name: step.Name, Key: o.Node.Key, Outcome: o.Result, Duration: step.Duration + step.Saved, Context: context,
			At: o.passedAt(), Local: verdict.Local[job.ID], Outputs: manifest, OutputsRoot: root,
			SharedBy: step.SharedBy, Voucher: o.voucher(), BuiltOn: o.builtOn, Tries: step.Tries,
		})
		if step.SharedBy != "" && !slices.Contains(earned.SharedBy, step.SharedBy) {
			earned.SharedBy = append(earned.SharedBy, step.SharedBy)
		}
		if o.Value != nil {
			earned.Standards = append(earned.Standards, standard.Judge(job, *o.Value))
		}
	}
	return earned
}

// record writes the receipts, and says what became of them.
func record(earned *receipt.Receipt, withheld *receipt.Withheld, request Request, authority adminstate.Authority) *ReceiptState {
	if withheld != nil {
		return &ReceiptState{Status: Withheld, Reason: withheld.Reason, Files: withheld.Files, Why: withheld.Why, Remedy: withheld.Remedy}
	}
	var err error
	if len(earned.Standards) > 0 {
		err = earned.Write(authority, adminstate.MeasurementReceipt)
	}
	if err == nil && request.IsWholeGate() {
		err = earned.Write(authority, adminstate.GateReceipt)
	}
	if err != nil {
		return &ReceiptState{
			Status: RecordFailed, Why: fmt.Sprintf("it could not be written (%v)", err),
			Remedy: "Once that path can be written, run: " + request.repeatCommand(),
		}
	}
	return &ReceiptState{Status: Recorded, Commit: earned.Commit, LocalFiles: earned.LocalFiles, SharedBy: earned.SharedBy}
}

// addReceipt words a green run that could have earned a receipt.
func (r *Report) addReceipt(earned *receipt.Receipt, state *ReceiptState, request Request) error {
	green := "Green"
	if request.Command == plan.Standards {
		green = "The standards hold"
	}
	r.hint(disclosures(earned)...)
	r.Data.Receipt = state
	switch {
	case state.Status == Recorded:
		r.Message = fmt.Sprintf("%s: receipt recorded for %s.", green, state.Commit.Short())
		if request.IsWholeGate() {
			r.Receipt = earned
		}
	case request.RequireReceipt:
		return result.Fail(result.NoReceipt, "the jobs passed, but there is no receipt: %s", state.Why).Next("%s", state.Remedy)
	default:
		r.Message, r.NextAction = fmt.Sprintf("%s, but there is no receipt: %s.", green, state.Why), state.Remedy
	}
	return nil
}

// storePasses drops its errors: the cache and the history are advisory.
func storePasses(outcomes *Outcomes, verdict Verdict, store cache.Local, history cache.History) {
	treeName, tree := outcomes.Plan.Snapshot.Summary()
	defined, learned := map[string]bool{}, false
	for _, job := range outcomes.Start.Config.Jobs {
		defined[job.Name()] = true
		o := outcomes.Of(job)
		if o == nil || !o.Result.Passed() && !o.Result.Red() {
			continue
		}
		last := history.Jobs[job.Name()]
		last.Failed = o.Result.Red()
		storeFilePasses(outcomes, verdict, o, store)
		last.Note(o.failure(verdict))
		switch o.Result {
		case result.Replayed:
			_ = store.Touch(o.Node.Key)
			last.Parts, last.Tree = o.Node.Parts, treeName
		case result.OK:
			last.Duration = o.Step().Duration
			if manifest, root := o.outputs(); verdict.KeyHeld[job.ID] && o.Node.Storable && manifest != outputs.Unknown {
				_ = store.Put(cache.Pass{
					Key: o.Node.Key, Job: job.Name(), Duration: last.Duration, Value: o.Value, At: o.passedAt(), Local: verdict.Local[job.ID],
					Outputs: manifest, OutputsRoot: root, Tests: o.tests(), Tries: o.tries(), BuiltOn: o.builtOn,
				})
				last.Parts, last.Tree = o.Node.Parts, treeName
			}
		}
		history.Jobs[job.Name()], learned = last, true
	}
	if learned {
		history.Trees[treeName] = tree
		_ = store.WriteHistory(history, func(job string) bool { return defined[job] })
	}
}
