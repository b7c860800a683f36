package plan

import (
	"slices"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/view"
)

// Agrees reports whether a job is expected to find the same in another scan of its worktree, as the
// disk is of the index. What it read last time is the best guess of what it will read.
func (p *Plan) Agrees(node *graph.Node, d Decision, other *view.Checkout) bool {
	here, there := p.View(node), p.ViewIn(other, node)
	switch {
	case node.IsSkipped, here.HasNoFiles && there.HasNoFiles:
		return true
	case !here.Facts.Equal(there.Facts):
		return false
	}
	last := d.Result
	if passes := p.Store.Of(node.Job.Name()).Passes(); last == nil && len(passes) > 0 {
		last = passes[0]
	}
	expected := fact.NewSet(here.Defaults()...)
	if last != nil {
		expected = last.Facts
	}
	for f := range expected.All() {
		if isOfTree(other, f) && here.State(f) != there.State(f) {
			return false
		}
	}
	return true
}

// HoldsForTreeOf reports whether a job's facts about the files that Git sees hold in another scan of its worktree.
func (p *Plan) HoldsForTreeOf(other *view.Checkout, node *graph.Node, facts fact.Set) bool {
	if facts.IsZero() {
		return true
	}
	for mismatch := range fact.Check(facts, p.ViewIn(other, node)) {
		if mismatch.Kind != fact.Listing && isOfTree(other, mismatch.Fact) {
			return false
		}
	}
	// The names of ignored files are the same for both, but may have changed since the job ran.
	for f := range facts.Of(fact.Listing) {
		if !slices.Equal(other.Tree.Children(f.Name), p.Checkout.Tree.Children(f.Name)) {
			return false
		}
	}
	return true
}

func isOfTree(c *view.Checkout, f fact.Fact) bool {
	switch {
	case f.Kind == fact.Files:
		return true
	case !f.HasPath(), f.IsOutside():
		return false
	case f.Kind != fact.File:
		return c.Tree.HasFolder(f.Name)
	}
	_, isTracked := c.Tree.Find(f.Name)
	return isTracked || !c.Tree.Ignorer().Ignores(f.Name, f.State == fact.IsFolder)
}
