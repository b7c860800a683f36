package gate

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/engine"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// again is the command that repeats this run.
func (r *run) again() string {
	command := "git discern " + string(r.Command)
	for _, name := range r.Only {
		if r.Command == plan.Done {
			command += " --only"
		}
		command += " " + text.ShellQuote(name)
	}
	return command
}

func (r *run) failure() error {
	job := r.firstRed.node.Job
	r.Data.FailedStage = string(job.Stage)
	code := result.GateFailed
	if job.Standard != nil && r.Command == plan.Standards {
		code = result.StandardFailed
	}
	failure := result.Fail(code, "%s", r.firstRed.diagnostic.Message)
	if others := len(r.Diagnostics) - 1; others > 0 {
		failure.Message += fmt.Sprintf(", and %s failed too", text.Count(others, "other job"))
	}
	if r.firstRed.step.Outcome == result.TimedOut {
		return failure.Next("Find what it waits for or why it is slow, then run: %s", r.again())
	}
	return failure.Next("Fix it, then run: %s", r.again())
}

// adopt answers from a receipt that is current.
func (r *run) adopt(current *receipt.Receipt) {
	r.Receipt = current
	r.Data.Receipt = &ReceiptState{Status: Current, Commit: current.Commit}
	r.Data.Standards = result.List(current.Standards)
	r.Data.GateChanges = result.List(current.GateChanges)
	r.Message = fmt.Sprintf("Green: %s has a current receipt, so nothing ran.", current.Commit.Short())
	r.Hints = append(r.Hints, disclosures(current)...)
}

// conclude words a green run, and records its receipts.
func (r *run) conclude() error {
	switch {
	case r.Command == plan.Prepare && len(r.Data.Fixed) > 0:
		r.Message = "Prepared. Fixed: " + text.Names(r.Data.Fixed)
	case r.Command == plan.Prepare && len(r.Steps) == 0:
		r.Message = "Nothing to prepare: there is no fix job, generator or check job."
	case r.Command == plan.Prepare:
		r.Message = "Prepared, with nothing to fix."
	case r.Command == plan.Test:
		r.Message = "The tests passed."
	case !r.guardsStandards():
		r.Message = "Passed: " + text.Names(r.Only) + ". Only the whole gate earns a receipt."
	default:
		return r.recordReceipts()
	}
	return nil
}

func (r *run) recordReceipts() error {
	earned, verdict := r.newReceipt(), "Green"
	if r.Command == plan.Standards {
		verdict = "The standards hold"
	}
	r.Hints = append(r.Hints, disclosures(earned)...)
	state := r.whyWithheld()
	if state == nil {
		state = r.write(earned)
	}
	r.Data.Receipt = state
	if state.Status == Recorded {
		r.Message = fmt.Sprintf("%s: receipt recorded for %s.", verdict, state.Commit.Short())
		return nil
	}
	if r.RequireReceipt {
		return result.Fail(result.NoReceipt, "the jobs passed, but there is no receipt: %s", state.why).Next("%s", state.remedy)
	}
	r.Message = fmt.Sprintf("%s, but there is no receipt: %s.", verdict, state.why)
	r.NextAction = state.remedy
	return nil
}

func (r *run) write(earned *receipt.Receipt) *ReceiptState {
	var err error
	if len(earned.Standards) > 0 {
		err = earned.Write(r.authority, adminstate.MeasurementReceipt)
	}
	if err == nil && r.IsWholeGate() {
		err = earned.Write(r.authority, adminstate.GateReceipt)
	}
	if err != nil {
		return &ReceiptState{
			Status: RecordFailed, why: fmt.Sprintf("it could not be written (%v)", err),
			remedy: "Once that path can be written, run: " + r.again(),
		}
	}
	if r.IsWholeGate() {
		r.Receipt = earned
	}
	return &ReceiptState{Status: Recorded, Commit: earned.Commit}
}

func (r *run) newReceipt() *receipt.Receipt {
	earned := &receipt.Receipt{
		Commit: r.start.Tree.Head.Commit, Tree: r.start.Tree.Head.Tree, Base: r.start.Base, TrunkTip: r.start.TrunkTip,
		Engine: engine.Version(), At: time.Now().UTC(), Standards: r.Data.Standards, GateChanges: r.review.GateChanges,
	}
	for _, loosened := range r.review.Loosened {
		earned.AllowLooser = append(earned.AllowLooser, loosened.Name)
	}
	for _, job := range r.start.Config.Jobs {
		if end := r.ended[job]; end != nil && !end.node.Rider {
			earned.Jobs = append(earned.Jobs, receipt.Job{
				Name: job.Name, Key: end.node.Key, Outcome: end.step.Outcome,
				Duration: end.step.Duration + end.step.Saved, Context: r.contextOf(end),
			})
		}
	}
	return earned
}

// configChanged guards the moment between reading the config and looking at
// the tree, in which a weaker config could have been put back.
func (r *run) configChanged() bool {
	now, _ := config.Load(r.project.Repo.Root)
	return !bytes.Equal(now.Source, r.start.Config.Source)
}

// disclosures words what a reviewer of the commit should know about its gate.
func disclosures(r *receipt.Receipt) (hints []string) {
	var changes []string
	for _, change := range r.GateChanges {
		changes = append(changes, change.Name+" "+change.Change)
	}
	if changes != nil {
		hints = append(hints, "This branch changes the gate itself: "+text.Line(strings.Join(changes, ", "))+".")
	}
	if len(r.AllowLooser) > 0 {
		hints = append(hints, "It loosens "+text.Names(r.AllowLooser)+", as --allow-looser permitted. Landing it needs that flag again.")
	}
	return hints
}

// contextOf is what a receipt keeps of a job's key.
func (r *run) contextOf(end *ending) store.Parts {
	parts := r.plan.Survey.Context(end.node.Job)
	if end.retooled {
		return plan.Unsettled(parts)
	}
	return parts
}
