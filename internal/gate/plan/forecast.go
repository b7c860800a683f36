package plan

import (
	"log/slog"
	"slices"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Forecast is what would become of each job that has not ended, as far as that can be told before any runs.
type Forecast struct {
	plan      *Plan
	products  *view.Products
	decisions map[*graph.Node]Decision
	// forced has the jobs that have to run for another's sake, with the reason.
	forced map[*graph.Node]string
	// followsRun has those that need a job which runs, directly or not.
	followsRun map[*graph.Node]bool
}

// Forecast decides each job on the results that its needs would replay.
func (p *Plan) Forecast() *Forecast {
	f := &Forecast{
		plan: p, products: view.NewProducts(), decisions: map[*graph.Node]Decision{},
		forced: map[*graph.Node]string{}, followsRun: map[*graph.Node]bool{},
	}
	p.prefetch()
	for _, node := range p.Nodes {
		if p.products.HasEnded(node) {
			f.products.Add(node, p.products.Of(node))
			continue
		}
		f.followsRun[node] = slices.ContainsFunc(node.Needs, func(need *graph.Node) bool {
			return f.decisions[need].Action == Run || f.followsRun[need]
		})
		d := p.decide(f.view(node))
		// It is measured only if its producer runs anyway.
		if node.MeasureOnly && f.decisions[node.Producer].Action != Run {
			d = Decision{Action: Skip}
		}
		f.decisions[node] = d
		f.products.Add(node, d.Result)
	}
	f.force()
	for _, node := range p.Nodes {
		slog.Debug("forecast", "job", node.Job.Name(), "action", f.Of(node).Action, "why", f.Of(node).Why)
	}
	return f
}

// prefetch reads the jobs' stored results side by side, since they are then decided one by one.
func (p *Plan) prefetch() {
	parallel.Cores(len(p.Nodes), func(i int) {
		node := p.Nodes[i]
		candidates, set := p.Candidates(node), p.Outputs(node)
		if len(candidates) == 0 || p.Goal.Rerun {
			return
		}
		if set != nil {
			set.Prefetch(Wanted(candidates[0]))
		}
	})
}

func (f *Forecast) view(node *graph.Node) *view.Job {
	return f.plan.Checkout.For(node, f.products, f.plan.Asked)
}

// Of returns the zero Decision for a job that has ended.
func (f *Forecast) Of(node *graph.Node) Decision {
	if why := f.forced[node]; why != "" {
		return Decision{Action: Run, Why: why, FileArgs: f.view(node).Invocation.Handed}
	}
	return f.decisions[node]
}

// IsForced reports whether a job has to run though it has a result.
func (f *Forecast) IsForced(node *graph.Node) bool { return f.forced[node] != "" }

// HasToRun reports whether any job cannot be replayed.
func (f *Forecast) HasToRun() bool {
	return slices.ContainsFunc(f.plan.Nodes, func(node *graph.Node) bool { return f.Of(node).Action == Run })
}

// force turns replays into runs where a job that is sure to run cannot do without them.
func (f *Forecast) force() {
	nodes, isSupplied := f.plan.Nodes, map[*graph.Node]bool{}
	var supply func(node, cause *graph.Node)
	supply = func(node, cause *graph.Node) {
		for _, need := range node.Needs {
			if isSupplied[need] {
				continue
			}
			isSupplied[need] = true
			if d := f.decisions[need]; d.Result != nil && !f.plan.HasFiles(need, d.Result) {
				f.forced[need] = cause.Job.Name() + " has to run, and depends on it"
			}
			supply(need, cause)
		}
	}
	var tests []*graph.Node
	for _, node := range nodes {
		if node.Producer == nil {
			continue
		}
		if f.isSureToRun(node) && f.decisions[node.Producer].Action == Replay {
			f.forced[node.Producer] = node.Job.Name() + " has to run, and reads its output"
		}
	}
	for _, node := range nodes {
		if node.Job.Stage == config.Test && f.isSureToRun(node) {
			tests = append(tests, node)
		}
	}
	for _, node := range nodes {
		if cause := smokeFor(node, tests); cause != nil && f.decisions[node].Action == Replay {
			f.forced[node] = cause.Job.Name() + " has to run, and smoke goes first"
		}
	}
	for _, node := range nodes {
		if f.isSureToRun(node) {
			supply(node, node)
		}
	}
	for _, node := range nodes {
		hasForcedProducer := node.Producer != nil && f.IsForced(node.Producer)
		if hasForcedProducer && f.decisions[node].Action != Run {
			f.forced[node] = "it reads the output of " + node.Producer.Job.Name() + ", which has to run"
		}
	}
}

// smokeFor returns a test for whose sake a smoke job runs, or nil.
func smokeFor(node *graph.Node, tests []*graph.Node) *graph.Node {
	if node.Job.ID.Name != config.Smoke {
		return nil
	}
	for _, test := range tests {
		if node.Job.ID.Package == "" || node.Job.ID.Package == test.Job.ID.Package {
			return test
		}
	}
	return nil
}

// isSureToRun is false for a job that is replayed if its needs make the same files again.
func (f *Forecast) isSureToRun(node *graph.Node) bool {
	if f.IsForced(node) {
		return true
	}
	return f.decisions[node].Action == Run && !f.mayBeCutOff(node)
}

func (f *Forecast) mayBeCutOff(node *graph.Node) bool {
	if !f.followsRun[node] || f.decisions[node].Why != "" {
		return false
	}
	j := f.view(node)
	return slices.ContainsFunc(f.plan.Candidates(node), func(r *store.Result) bool {
		for mismatch := range fact.Check(r.Facts, j) {
			if !mayBeMadeAgain(mismatch) {
				return false
			}
		}
		return true
	})
}

// mayBeMadeAgain reports whether a need that has yet to run could mend a mismatch.
func mayBeMadeAgain(m fact.Mismatch) bool {
	switch m.Kind {
	case fact.Need:
		return m.Now == fact.Unknown && view.IsByFiles(m.Fact)
	case fact.File:
		isYetToBeMade := m.Now == fact.Absent && !snapshot.IsState(m.State)
		return m.Now == fact.Unknown || isYetToBeMade
	case fact.Listing:
		return view.DiffersOnlyInProducts(m)
	}
	return false
}
