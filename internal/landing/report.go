package landing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/worktree"
)

// Data is the `data` of accept.
type Data struct {
	Trunk string `json:"trunk"`
	// Previous is where the trunk stood before, and Commit where it stands in the end.
	Previous git.ID          `json:"previous"`
	Commit   git.ID          `json:"commit"`
	Strategy config.Strategy `json:"strategy"`
	// Landed has the names of the branches that landed.
	Landed []string `json:"landed"`
	// Branches has the commit that each branch took the trunk to.
	Branches []Arrival `json:"branches"`
	// Carried are tasks that were not asked for, and whose commits came with a child.
	Carried  []string    `json:"carried"`
	Rejected []Rejection `json:"rejected"`
	// PassedOver are the tasks that --all left for the owner's approval.
	PassedOver []Rejection `json:"passed_over"`
	Flags      []Flag      `json:"flags"`
	// Kept are branches that landed, and whose worktree stays.
	Kept []worktree.Kept `json:"kept"`
	// Saved has what the removed worktrees and branches alone held.
	Saved []worktree.Saved `json:"saved,omitempty"`
	// Gates counts the candidates for which a job had to run.
	Gates       int                  `json:"gates"`
	GateRan     bool                 `json:"gate_ran"`
	GateChanges []receipt.GateChange `json:"gate_changes"`
	DryRun      bool                 `json:"dry_run,omitempty"`
	// Effects says what a dry run would do.
	Effects []string `json:"effects,omitempty"`
}

// An Arrival is a branch at Head, and the trunk's Commit that has it.
type Arrival struct {
	Branch string `json:"branch"`
	Head   git.ID `json:"head"`
	Commit git.ID `json:"commit"`
}

// A Rejection is a branch that did not land.
type Rejection struct {
	Branch  string      `json:"branch"`
	Reason  result.Code `json:"reason"`
	Message string      `json:"message"`

	failure *result.Failure
}

// A report gathers what one command has to tell. Nothing is decided by it.
type report struct {
	result.Result
	data *Data
	// nothingNew are the branches that counted as landed with no move of the trunk.
	nothingNew []string
}

func newReport(dryRun bool) *report {
	return &report{data: &Data{
		Landed: []string{}, Branches: []Arrival{}, Carried: []string{}, Rejected: []Rejection{}, PassedOver: []Rejection{},
		Flags: []Flag{}, Kept: []worktree.Kept{}, GateChanges: []receipt.GateChange{}, DryRun: dryRun,
	}}
}

// hint says a thing once.
func (r *report) hint(hint string) {
	if !slices.Contains(r.Hints, hint) {
		r.Hints = append(r.Hints, hint)
	}
}

// tell puts an outcome into the data.
func (r *report) tell(o *outcome) {
	asTold := func(all []rejection) []Rejection {
		told := make([]Rejection, len(all))
		for i, each := range all {
			told[i] = Rejection{
				Branch: each.Name, Reason: each.failure.Code, Message: each.failure.Message, failure: each.failure,
			}
		}
		return told
	}
	d := r.data
	d.Landed, d.Carried, d.Flags = result.List(o.landed), result.List(o.carried), result.List(o.flags)
	r.nothingNew = o.nothingNew
	d.Rejected, d.PassedOver = asTold(o.rejected), asTold(o.passedOver)
	for _, step := range o.steps {
		d.Branches = append(d.Branches, Arrival{Branch: step.Branch, Head: step.Head, Commit: step.Commit})
	}
}

func (r *report) landedMessage() string {
	var lines []string
	if moved := slices.DeleteFunc(slices.Clone(r.data.Landed), func(name string) bool { return slices.Contains(r.nothingNew, name) }); len(moved) > 0 {
		lines = append(lines, fmt.Sprintf("Landed %s on %s, which is now at %s.", text.Names(moved), r.data.Trunk, r.data.Commit.Short()))
	}
	if len(r.nothingNew) > 0 {
		lines = append(lines, fmt.Sprintf("Nothing new to land from %s: %s has it all.", text.Names(r.nothingNew), r.data.Trunk))
	}
	return strings.Join(lines, "\n")
}

// withProgress keeps an error from hiding that something did land.
func (r *report) withProgress(err error) error {
	if len(r.data.Landed) > 0 {
		r.Hints = slices.Insert(r.Hints, 0, r.landedMessage())
	}
	return err
}

func (r *report) verdict(isBatch bool) error {
	rejected := r.data.Rejected
	switch {
	case r.data.DryRun:
		r.Message = "Dry run: nothing was changed."
	case len(r.data.Landed) > 0:
		r.Message = r.landedMessage()
		for _, kept := range r.data.Kept {
			r.Message += fmt.Sprintf("\n%s landed, but kept: %s.", kept.Branch, kept.Reason)
		}
	case len(r.data.PassedOver) > 0:
		r.Message = "Nothing landed: what is ready needs the owner's approval."
		if r.data.PassedOver[0].Reason != result.ApprovalNeeded {
			r.Message = "Nothing landed: what is ready lands only by name."
		}
	default:
		r.Message = "Nothing to land: no worktree has both a current receipt and commits that " + r.data.Trunk + " lacks."
		r.NextAction = "See what each is waiting for: git discern status --all"
	}
	if len(r.data.PassedOver) > 0 && r.NextAction == "" {
		r.NextAction = r.data.PassedOver[0].failure.NextAction
	}
	if len(rejected) == 0 {
		return nil
	}
	if len(r.data.Landed) == 0 {
		r.Message = ""
	}
	if !isBatch {
		return rejected[0].failure
	}
	failure := result.Fail(result.Rejected, "%s did not land", text.Count(len(rejected), "branch"))
	for _, each := range rejected {
		failure.Message += fmt.Sprintf("\n%s: %s", each.Branch, each.Message)
		failure = failure.With(each.failure.Diagnostics...)
	}
	return failure.Next("%s", adviseEach(rejected))
}

// reviewHints tell what the owner may not have expected.
func (r *report) reviewHints() (hints []string) {
	// A task that was passed over gets one hint, with its flags in it.
	waiting := map[string][]review.Flag{}
	for _, flag := range r.data.Flags {
		switch {
		case slices.ContainsFunc(r.data.PassedOver, func(each Rejection) bool { return each.Branch == flag.Branch }):
			waiting[flag.Branch] = append(waiting[flag.Branch], flag.Flag)
		case flag.Kind == review.Check && slices.Contains(r.data.Landed, flag.Branch):
			// A landing has its own hint for each check that it changed.
		default:
			hints = append(hints, fmt.Sprintf("%s is flagged: %s", flag.Branch, text.Line(flag.Message)))
		}
	}
	for _, each := range r.data.PassedOver {
		hint := "Passed over: " + each.Message + "."
		if flags := waiting[each.Branch]; len(flags) > 0 {
			hint += " It is flagged: " + text.Line(review.Summary(flags))
		}
		hints = append(hints, hint)
	}
	if len(r.data.Carried) > 0 {
		hints = append(hints, "The commits of "+text.Names(r.data.Carried)+" come too, since a child carries them.")
	}
	return hints
}
