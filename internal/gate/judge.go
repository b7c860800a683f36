package gate

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Verdict is what a run has shown.
type Verdict struct {
	// Failure is nil for a green run.
	Failure     *result.Failure
	FailedStage string
	// Withheld is set if a green run earns no receipt.
	Withheld *receipt.Withheld
	// LocalFiles has the files that the jobs may have read, and that a fresh checkout lacks.
	LocalFiles []string
	Hints      []string
}

// judge goes by the last scan, which finish has made.
func (r *run) judge(ctx context.Context) (v Verdict) {
	v.Failure, v.FailedStage = r.failure()
	happened := r.whatHappened()
	if len(happened.Changed) == 0 && slices.ContainsFunc(r.reported(), (*Outcome).hasLostToolchain) {
		v.Hints = append(v.Hints, "The toolchain changed during the run, so the next run cannot reuse this one. "+
			"Install dependencies in repository.ensure, not in a job.")
	}
	if v.Failure != nil || !r.request.guardsStandards() {
		if len(happened.Foreign) > 0 {
			v.Hints = append(v.Hints, text.Line(happened.Foreign[0].Describe())+". "+toolchain.ForeignRemedy)
		}
		return v
	}
	if len(happened.Changed) == 0 && configChanged(r.start) {
		happened.Changed = []string{config.FileName}
	}
	if v.Withheld = happened.WhyWithheld(); v.Withheld == nil {
		v.LocalFiles = r.localFiles(ctx)
	}
	return v
}

// endTree is the latest scan.
func (r *run) endTree() *snapshot.Tree {
	if r.latest != nil {
		return r.latest.tree
	}
	return r.plan.Checkout.Tree
}

func (r *run) whatHappened() receipt.Run {
	happened := receipt.Run{
		Start: r.start.Tree, End: r.endTree(), RepeatCommand: r.request.repeatCommand(), Foreign: r.plan.Foreign(),
		Changed: slices.Concat(r.fixed, r.edited.Changed), Touched: slices.Clone(r.edited.Touched),
	}
	happened.HeadMovedAndBack = happened.End.HeadMovedAndBack(happened.Start)
	if r.latest != nil {
		happened.Changed = append(happened.Changed, r.latest.Changed...)
		happened.Touched = append(happened.Touched, r.latest.Touched...)
	}
	for _, o := range r.reported() {
		if o.seen == nil {
			continue
		}
		happened.Changed = append(happened.Changed, slices.DeleteFunc(slices.Clone(o.seen.Strays), r.isJobsOwn)...)
		if r.start.IsFresh && len(o.seen.InOtherCheckout) > 0 {
			foreign := toolchain.Foreign{Install: o.Node.Job.Name(), Target: o.seen.InOtherCheckout[0]}
			happened.Foreign = append(happened.Foreign, foreign)
		}
	}
	return happened
}

// isJobsOwn reports whether a job of this run wrote a file that Git does not ignore.
func (r *run) isJobsOwn(name string) bool {
	return slices.ContainsFunc(r.reported(), func(o *Outcome) bool {
		return o.seen != nil && slices.Contains(o.seen.Temporary, name)
	})
}

func (o *Outcome) hasLostToolchain() bool {
	return slices.ContainsFunc(o.mismatches, func(m fact.Mismatch) bool {
		return m.Kind == fact.Toolchain || m.Kind == fact.Program
	})
}

func (r *run) failure() (failure *result.Failure, stage string) {
	if len(r.red) == 0 {
		if failure = r.fixFailure(); failure != nil {
			stage = treeDrift
		}
		return failure, stage
	}
	first, code := r.red[0], result.GateFailed
	if first.Node.Job.Standard != nil && r.request.Command == graph.Standards {
		code = result.StandardFailed
	}
	message, advice := first.Summary, "Fix it"
	if others := len(r.red) - 1; others > 0 {
		message += fmt.Sprintf(", and %s failed too", text.Count(others, "other job"))
	}
	if first.Status == result.TimedOut {
		advice = "Find what it waits for or why it is slow"
	}
	next := "then run: " + r.request.repeatCommand()
	if r.request.Staged {
		next = "stage the change, and commit again."
	} else if r.request.Follower != nil {
		next = "and the jobs run again."
	}
	return result.Fail(code, "%s", message).Next("%s, %s", advice, next), string(first.Node.Job.Stage)
}

// configChanged guards the moment between reading the config and scanning the
// tree, in which a weaker config could have been put back.
func configChanged(start *view.Checkout) bool {
	root := start.Project.Repo.Root
	if start.Config.Detected {
		now, _ := config.Load(root, start.Tree.Paths)
		return !bytes.Equal(now.Source, start.Config.Source)
	}
	now, err := config.ReadSource(root)
	return err != nil || !bytes.Equal(now, start.Config.Source)
}

// revokeReceipts takes back those of a commit that has failed. It returns hints of what it could not.
func (r *run) revokeReceipts() (hints []string) {
	// A failure on edited files, on the index or with other arguments says nothing of the commit.
	switch failure, _ := r.failure(); {
	case failure == nil, !r.start.Tree.IsExact():
		return nil
	case r.request.Staged, len(r.request.Args) > 0:
		return nil
	}
	for _, entry := range []adminstate.Entry{adminstate.GateReceipt, adminstate.MeasurementReceipt} {
		for _, stored := range receipt.For(r.start.Project.Repo, entry, r.start.Tree.Head.Commit) {
			authority, err := effect.ProbeReceipts(stored.Admin)
			if err == nil {
				err = authority.Remove(entry)
			}
			if err != nil {
				hints = append(hints, "This commit's earlier receipt could not be revoked: "+err.Error())
			}
		}
	}
	return hints
}
