package plan

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// Why a job is skipped.
const (
	NoFilesReason  = "no file to run on"
	ScopeReason    = "nothing in its scope differs from the base"
	LeftOutReason  = "left out by --skip or DISCERN_SKIP"
	AtCommitReason = "at_commit = false"
)

// A Decision is what is to become of one job.
type Decision struct {
	Action Action
	// Why explains the action. It is empty for a plain miss: see Explain.
	Why string
	// Variable is one that the job does not name, and for whose sake alone it runs.
	Variable string
	// Result answers for a job that does not run. It is nil if the job is left out.
	Result *store.Result
	// Restores says that the job's files are not yet those of Result. Unrestored is why those of a pass cannot be had.
	Restores   bool
	Unrestored error

	// FileArgs are the files that a job is to be handed. Earlier has the results on which a per_file job's others passed.
	FileArgs []snapshot.File
	Earlier  []*store.Result
}

// madeNothing is the result of a job that had nothing to do.
func madeNothing(node *graph.Node) *store.Result {
	return &store.Result{
		Name: node.Job.Name(), Outcome: result.Skipped, ID: "none", IsWhole: true, Product: outputs.ProductOf(fact.Set{}),
	}
}

// Decide takes a job whose needs have ended.
func (p *Plan) Decide(node *graph.Node) Decision {
	d := p.decide(p.View(node))
	slog.Debug("decided", "job", node.Job.Name(), "action", d.Action, "why", d.Why)
	return d
}

// ToRun is the decision for a job that has to run, whatever is known of it.
func (p *Plan) ToRun(node *graph.Node) Decision {
	return Decision{Action: Run, FileArgs: p.Checkout.Infer.Job(node).Invocation.Handed}
}

func (p *Plan) decide(j *view.Job) Decision {
	node := j.Node()
	d := Decision{Action: Run, FileArgs: j.Invocation.Handed}
	isForLater := p.Goal.AtCommit && !node.Job.AtCommit
	switch {
	case node.IsSkipped && isForLater:
		return Decision{Action: Skip, Why: AtCommitReason}
	case node.IsSkipped:
		return Decision{Action: Skip, Why: LeftOutReason}
	case j.HasNoFiles:
		return Decision{Action: Skip, Why: NoFilesReason, Result: madeNothing(node)}
	case p.Goal.Rerun:
		d.Why = "--rerun"
	case len(j.Foreign) > 0:
		d.Why = "an install leads into another checkout"
	case j.MatchesNothing:
		d.Why = "its inputs match no file"
	default:
		p.choose(j, &d)
	}
	if d.Action == Run && node.Job.Cache.Never {
		d.Why = "cache = false"
	}
	if node.Job.Kind == config.ScopeGate && !p.Goal.Rerun {
		p.scopes.apply(node, &d)
	}
	return d
}

// Candidates lists the passes that could answer for a job, the likeliest first.
func (p *Plan) Candidates(node *graph.Node) []*store.Result {
	name := node.Job.Name()
	all := slices.Concat(p.recorded[name], p.Store.Of(name).Passes(), p.Offered[name])
	return slices.DeleteFunc(all, func(r *store.Result) bool { return node.Job.Standard != nil && r.Value == nil })
}

// choose replays the first pass that holds, and whose files can be had.
func (p *Plan) choose(j *view.Job, d *Decision) {
	candidates := p.Candidates(j.Node())
	if len(candidates) > 0 {
		j.Checkout().Prefetch(candidates[0].Facts)
	}
	for _, candidate := range candidates {
		if cause, holds := p.holds(j, candidate); !holds {
			// Variables are looked at last, so nothing else differs.
			if cause.Kind == fact.Ambient {
				d.Variable = cmp.Or(d.Variable, cause.Name)
			}
			continue
		}
		restores, err := p.checkFiles(j.Node(), candidate)
		if err != nil {
			d.Why, d.Unrestored = cmp.Or(d.Why, err.Error()), cmp.Or(d.Unrestored, err)
			continue
		}
		*d = Decision{Action: Replay, Why: "it passed on these inputs", Result: candidate, Restores: restores}
		if candidate.SharedBy != "" {
			d.Why += ", says " + candidate.SharedBy
		}
		return
	}
	if j.Node().Job.PerFile {
		leaveOutPassed(j, candidates, d)
	}
}

func (p *Plan) holds(j *view.Job, r *store.Result) (cause fact.Fact, holds bool) {
	for mismatch := range fact.Check(r.Facts, j) {
		slog.Debug("a result does not hold", "job", r.Name, "ran", r.At, "changed", mismatch.Label())
		return mismatch.Fact, false
	}
	return cause, !p.IsOutranked(j, r)
}

// IsOutranked reports whether the job has failed here on what a teammate says that it passed on.
func (p *Plan) IsOutranked(j *view.Job, r *store.Result) bool {
	return r.SharedBy != "" && slices.ContainsFunc(p.Store.Of(r.Name).Failures(), func(failure *store.Result) bool {
		return failure.Key == r.Key || fact.Holds(fact.Check(failure.Facts, j))
	})
}

func (p *Plan) isNamed(node *graph.Node) bool { return node.IsTarget && len(p.Goal.Only) > 0 }

var errAbsent = errors.New("its files are absent")

// checkFiles says whether a replay would have files to put back, or why it could not.
func (p *Plan) checkFiles(node *graph.Node, r *store.Result) (restores bool, err error) {
	set := p.Outputs(node)
	switch {
	case set == nil, p.Checkout.Staging != nil, !KeepsFiles(node.Job):
		return false, nil
	case r.IsAbsent && p.isNamed(node):
		return false, errAbsent
	case r.IsAbsent:
		return false, nil
	}
	// A real run would have downloaded what the team offers.
	isOffered := slices.Contains(p.Offered[r.Name], r)
	if p.DryRun && isOffered {
		return true, nil
	}
	isInPlace, err := set.Check(Wanted(r), p.DryRun)
	return !isInPlace, err
}

// HasFiles reports whether a replay leaves on disk all that a run would, for a job that needs it and has to run.
func (p *Plan) HasFiles(node *graph.Node, r *store.Result) bool {
	if !r.IsWhole {
		return false
	}
	set := p.Outputs(node)
	if set == nil || p.Checkout.IsIndex() {
		return r.Made.IsZero() || r.Outputs != ""
	}
	return set.CanSupply(Wanted(r))
}

// Holding lists the stored results, passes and failures, that are about just what a job is about to be given.
func (p *Plan) Holding(node *graph.Node) []*store.Result {
	j := p.View(node)
	return slices.DeleteFunc(slices.Clone(p.Store.Of(node.Job.Name()).Results), func(r *store.Result) bool {
		// Under --rerun, a per_file job may fail on a file that had passed.
		if p.Goal.Rerun && r.Passed != "" {
			return !HoldsForItsFiles(j, r)
		}
		return !fact.Holds(fact.Check(r.Facts, j))
	})
}

// WhyUnwatchable says how watching has got in a job's way before, or is "".
func (p *Plan) WhyUnwatchable(node *graph.Node) string {
	return p.Store.Of(node.Job.Name()).WhyUnwatchable(p.definition(node))
}

// SetUnwatchable remembers that.
func (p *Plan) SetUnwatchable(ctx context.Context, node *graph.Node, why string) error {
	return p.Store.SetUnwatchable(ctx, node.Job.Name(), p.definition(node), why)
}

func (p *Plan) definition(node *graph.Node) string {
	definition, _ := p.Checkout.Infer.Job(node).Facts.Find(fact.Setting, infer.Definition)
	return definition.State
}

// Claim is equal in two worktrees that want the same result.
func (p *Plan) Claim(node *graph.Node) string {
	j := p.View(node)
	passes := p.Store.Of(node.Job.Name()).Passes()
	if len(passes) == 0 {
		return p.Checkout.Infer.Key(node)
	}
	last := passes[0]
	if last.Unobserved != "" || last.SharedBy != "" {
		return p.Checkout.Infer.Key(node)
	}
	// What the job read last time is the best guess of what it will read.
	now := j.Facts.Filter(func(f fact.Fact) bool { return f.Kind != fact.Ambient }).List()
	for f := range last.Facts.Of(fact.File) {
		if _, isTracked := p.Checkout.Tree.Find(f.Name); isTracked {
			now = append(now, j.Now(f.Kind, f.Name))
		}
	}
	return fact.NewSet(now...).Digest()
}
