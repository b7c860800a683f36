package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// conclude words the run, and records its receipts if it earned them.
func (r *run) conclude(verdict Verdict, authority adminstate.Authority) error {
	request, report := r.request, r.report
	switch {
	case verdict.Failure != nil:
		report.Data.FailedStage = verdict.FailedStage
		return verdict.Failure
	case report.Data.StagedFixes:
		report.Message = "Prepared. Fixed and staged: " + text.Names(r.fixed)
	case request.Command == graph.Prepare && len(r.fixed) > 0:
		report.Message = "Prepared. Fixed: " + text.Names(r.fixed)
	case request.Command == graph.Prepare && len(report.Steps) == 0:
		report.Message = "Nothing to prepare: there is no fix job, generator or check job."
	case request.Command == graph.Prepare:
		report.Message = "Prepared, with nothing to fix."
	case request.Command == graph.Test:
		report.Message = "The tests passed."
	case len(request.Skip) > 0:
		why := "--skip or " + SkipVariable + " left out " + text.Names(request.Skip)
		state := &ReceiptState{Status: Withheld, Reason: receipt.JobsSkipped, Why: why}
		state.Remedy = "Run the whole gate, with no --skip and no " + SkipVariable + ": " + request.repeatCommand()
		return report.addReceipt(&receipt.Receipt{}, state, request)
	case !request.guardsStandards():
		report.Message = "Passed: " + text.Names(request.Only) + ". Only the whole gate earns a receipt."
	default:
		earned := r.newReceipt(verdict)
		return report.addReceipt(earned, record(earned, verdict.Withheld, request, authority), request)
	}
	return nil
}

func (r *run) newReceipt(verdict Verdict) *receipt.Receipt {
	start := r.start
	earned := &receipt.Receipt{
		Commit: start.Tree.Head.Commit, Tree: start.Tree.Head.Tree, Base: start.Base, TrunkTip: start.TrunkTip,
		Engine: suite.Version(), At: time.Now().UTC(), GateChanges: r.review.GateChanges, LocalFiles: verdict.LocalFiles,
	}
	if base, err := start.BaseConfig(); err == nil {
		earned.BaseConfig = digests.Of(base.Source)
	}
	for _, loosened := range r.review.Loosened {
		earned.AllowLooser = append(earned.AllowLooser, loosened.Name)
	}
	for _, job := range start.Config.Jobs {
		o := r.outcomes[r.plan.Node(job.Name())]
		if o == nil || o.Node.MeasureOnly {
			continue
		}
		ended := *o.Result
		ended.Outcome, ended.Passed = o.Status, ""
		earned.Jobs = append(earned.Jobs, &ended)
		if ended.SharedBy != "" && !slices.Contains(earned.SharedBy, ended.SharedBy) {
			earned.SharedBy = append(earned.SharedBy, ended.SharedBy)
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
	// People take a receipt for the whole gate's, so that of the standards is not called one.
	green, kept := "Green", "receipt"
	if request.Command == graph.Standards {
		green, kept = "The standards hold", "measurements"
	}
	r.hint(disclosures(earned)...)
	r.Data.Receipt = state
	switch {
	case state.Status == Recorded:
		r.Message = fmt.Sprintf("%s: %s recorded for %s.", green, kept, state.Commit.Short())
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
