// Package public turns a result into one that may leave its machine, and a teammate's into one that may be used here.
//
// A public result has its facts about the project and its programs. It has none about the signer's own files,
// and no value or plain digest of a variable.
package public

import (
	"cmp"
	"crypto/rand"
	"path"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// mostFacts bounds a public result, so that records stay small.
const mostFacts = 2000

// A Publisher takes the results of a commit's jobs, each after those of its needs.
type Publisher struct {
	// plan is of the commit as a fresh checkout has it.
	plan *plan.Plan
	// isPrivate has the jobs whose results rest on something that must not be told.
	isPrivate map[*graph.Node]bool
}

// NewPublisher takes a plan in which the caller ends each job with its own result.
func NewPublisher(p *plan.Plan) *Publisher {
	return &Publisher{plan: p, isPrivate: map[*graph.Node]bool{}}
}

// Publish returns the public form of a pass, or why it has none.
func (p *Publisher) Publish(node *graph.Node, r *store.Result) (published *store.Result, whyKept string) {
	j := p.plan.View(node)
	if why := p.whyPrivate(j, r); why != "" {
		p.isPrivate[node] = true
		return nil, why
	}
	if why := cmp.Or(WhyNeverShared(j), whyKeptHere(r)); why != "" {
		return nil, why
	}
	facts := p.facts(j, r)
	if len(facts) > mostFacts {
		return nil, "it depends on too many files outside its inputs"
	}
	set := fact.NewSet(facts...)
	return &store.Result{
		Name: r.Name, Key: j.Checkout().Infer.Key(node), Outcome: result.OK, Duration: r.Duration, At: r.At,
		Facts: set.With(variables(j, r, set)...), ID: r.ID, Unobserved: publicReason(r),
		Product: r.Product, IsWhole: r.IsWhole, IsAbsent: !r.Made.IsZero(), Outputs: r.Outputs,
		Value: r.Value, Tests: r.Tests, Tries: r.Tries,
	}, ""
}

// WhyNeverShared is "" for a job whose passes may be.
func WhyNeverShared(j *view.Job) string {
	job := j.Node().Job
	switch {
	case !job.Share:
		return "share = false"
	case job.Cache.Never, j.MatchesNothing:
		return "it is never replayed"
	}
	return ""
}

func whyKeptHere(r *store.Result) string {
	switch {
	case r.SharedBy != "":
		// Signing it again would let it outlive its signer.
		return "it is " + r.SharedBy + " who vouches for it"
	case !r.IsSure():
		return "something that it depends on changed while it ran"
	case r.BoundTo != "":
		return "its outputs hold the path or the names of this worktree"
	}
	for tie := range r.Facts.Of(fact.Worktree) {
		return "it rests on " + tie.Name + " in this worktree"
	}
	return ""
}

// publicReason leaves out the paths and addresses that a reason may name.
func publicReason(r *store.Result) string {
	if r.Unobserved == "" {
		return ""
	}
	return "its signer did not watch all of it"
}

func (p *Publisher) whyPrivate(j *view.Job, r *store.Result) string {
	for _, need := range j.Node().Needs {
		if p.isPrivate[need] {
			return "it needs " + need.Job.Name() + ", whose pass stays here"
		}
	}
	switch {
	case r.SharedBy != "":
		return ""
	case r.HoldsValueOf != "":
		return "its outputs hold the value of " + r.HoldsValueOf + ", which its `environment` does not name"
	case r.Private != "":
		return "it read " + r.Private + ", which lies outside the project"
	}
	var local []string
	for f := range r.Facts.All() {
		if isLocal(j, f) {
			local = append(local, f.Label())
		}
	}
	if len(local) > 1 {
		local = slices.DeleteFunc(local, func(label string) bool { return label == fact.Fact{Kind: fact.Ignored}.Label() })
	}
	if local != nil {
		return "it may have read " + text.Names(local)
	}
	return ""
}

// isLocal reports whether a fact is about something in the worktree that is neither the commit's, nor an
// install's, nor a needed job's. What a setup command has made may hold a secret, so it counts too.
func isLocal(j *view.Job, f fact.Fact) bool {
	switch {
	case f.Kind == fact.Ignored:
		return f.State != fact.Set{}.Digest()
	case !f.HasPath(), f.IsOutside(), f.State == fact.Unknown:
		return false
	case isInstalled(j, f):
		// It is known to be wrong only where an install has been recorded.
		now := j.State(f)
		return f.Kind == fact.File && !slices.Contains([]string{fact.Absent, fact.Unknown, f.State}, now)
	case f.Kind == fact.Folder && !j.Checkout().Tree.HasFolder(f.Name):
		return true
	case f.Kind != fact.File:
		return j.State(f) != f.State
	case f.State == fact.Absent, snapshot.IsState(f.State), j.Checkout().Tree.HasFolder(f.Name):
		return false
	case f.State == fact.IsFolder:
		return j.State(f) != f.State
	}
	return j.MakerOf(f.Name) == nil
}

func isInstalled(j *view.Job, f fact.Fact) bool {
	isDir := f.Kind != fact.File || f.State == fact.IsFolder
	if _, isTracked := j.Checkout().Tree.Find(f.Name); isTracked || j.Checkout().Tree.HasFolder(f.Name) {
		return false
	}
	return j.Checkout().Disk.Classes.Of(f.Name, isDir || f.State == fact.Absent) == wellknown.Install
}

// facts lists the public ones, but for those of variables. A result is looked up by the job's
// inputs anyway, so one fact stands for all that it read among those.
func (p *Publisher) facts(j *view.Job, r *store.Result) []fact.Fact {
	facts := []fact.Fact{j.Now(fact.Files, infer.DefaultInputs)}
	isInput := inputsAmong(j, r.Facts)
	needs := map[*graph.Node]bool{}
	for _, need := range j.Node().Needs {
		needs[need] = true
	}
	for f := range r.Facts.All() {
		maker := j.MakerOf(f.Name)
		switch {
		case slices.Contains(staysHome, f.Kind), f.IsOutside():
		case f.Kind == fact.Git && isOfTheClone(f):
		case f.Kind == fact.Command && command.IsStandard(f.Name):
			facts = append(facts, j.Now(fact.Utility, f.Name))
		case !f.HasPath():
			facts = append(facts, f)
		case maker != nil:
			needs[maker] = true
			// What a need leaves beside its outputs is no part of its product.
			if !isProduct(maker, f) {
				facts = append(facts, f)
			}
		case isInstalled(j, f), isInput(f) && !wellknown.IsSettings(f.Name):
		case f.Kind == fact.Listing:
			facts = append(facts, view.WithAnyProducts(f))
		case f.Kind == fact.Folder:
			// Its state has the ignored files that a fresh checkout gets here.
			facts = append(facts, j.Now(fact.Files, infer.AllFiles))
		default:
			facts = append(facts, f)
		}
	}
	for need := range needs {
		if _, isKnown := r.Facts.Find(fact.Need, need.Job.Name()); !isKnown {
			facts = append(facts, j.NeedFact(need, true))
		}
	}
	return facts
}

// staysHome has the kinds of fact that say something only of the signer's machine, or that need a salt.
var staysHome = []fact.Kind{fact.Above, fact.Install, fact.Available, fact.Place, fact.Variable, fact.Ambient}

// isOfTheClone knows the parts of a repository that are settings of its owner's.
func isOfTheClone(f fact.Fact) bool {
	settings := []string{infer.GitConfig, infer.GitFile + "info", infer.GitFile + "hooks"}
	return slices.ContainsFunc(settings, func(part string) bool { return paths.Within(f.Name, part) })
}

func isProduct(maker *graph.Node, f fact.Fact) bool {
	patterns := maker.Job.OutputPatterns()
	if len(patterns) == 0 || f.State == fact.IsFolder {
		return true
	}
	return f.Kind != fact.File || pattern.Compile(patterns).Matches(f.Name)
}

// inputsAmong tells the facts about paths for which the job's inputs stand.
func inputsAmong(j *view.Job, facts fact.Set) func(fact.Fact) bool {
	// A listing is covered if a new file in its folder would be.
	probe := func(f fact.Fact) string {
		if f.Kind == fact.File && f.State != fact.IsFolder {
			return f.Name
		}
		return path.Join(f.Name, "any")
	}
	var names []string
	for f := range facts.All() {
		if f.HasPath() && !f.IsOutside() {
			names = append(names, probe(f))
		}
	}
	slices.Sort(names)
	inputs := j.Checkout().Infer.Among(j.Node(), slices.Compact(names))
	slices.Sort(inputs)
	return func(f fact.Fact) bool {
		_, found := slices.BinarySearch(inputs, probe(f))
		return found && f.Kind != fact.Folder
	}
}

// variables salts those that the job names, and those that the project's files mention.
func variables(j *view.Job, r *store.Result, others fact.Set) (facts []fact.Fact) {
	ambient := slices.DeleteFunc(slices.Collect(r.Facts.Of(fact.Ambient)), view.IsOfMachine)
	mentioned := j.MentionedByProject(others, ambient)
	salt := rand.Text()
	for _, f := range append(slices.Collect(r.Facts.Of(fact.Variable)), mentioned...) {
		facts = append(facts, view.Salted(f, salt))
	}
	return facts
}

// Received is a teammate's result as it counts here. manifest is nil if its files cannot be had.
func Received(r *store.Result, voucher *trust.Voucher, manifest *blobs.Manifest) *store.Result {
	received := &store.Result{
		Name: r.Name, Key: r.Key, Outcome: result.OK, Duration: r.Duration, At: r.At,
		Facts: r.Facts.With(view.SignerFact(voucher)), ID: r.ID, Unobserved: r.Unobserved,
		Product: r.Product, IsWhole: r.IsWhole, Value: r.Value, Tests: r.Tests, Tries: r.Tries, SharedBy: voucher.Signer,
	}
	if manifest != nil {
		received.Outputs, received.Made = r.Outputs, outputs.FactsOf(*manifest)
	} else if r.IsAbsent {
		received.IsAbsent, received.IsWhole = true, false
	}
	return received
}
