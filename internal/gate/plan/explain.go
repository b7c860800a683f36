package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// An Explanation is what a dry run says of one job.
type Explanation struct {
	Name   string       `json:"name"`
	Stage  config.Stage `json:"stage"`
	Action Action       `json:"action"`
	Reason string       `json:"reason"`
	// Changed says what differs from the job's nearest pass, and Files names the files that do, where that is known.
	Changed []string `json:"changed"`
	Files   []string `json:"files"`
	Key     string   `json:"key,omitempty"`
}

// Explain says what would become of each job, and why.
func (f *Forecast) Explain(ctx context.Context) (all []Explanation) {
	for _, node := range f.plan.Nodes {
		if !node.MeasureOnly {
			all = append(all, f.ExplainJob(ctx, node))
		}
	}
	return all
}

// ExplainJob is Explain for one job.
func (f *Forecast) ExplainJob(ctx context.Context, node *graph.Node) Explanation {
	d := f.Of(node)
	e := Explanation{
		Name: node.Job.Name(), Stage: node.Job.Stage, Action: d.Action, Reason: d.Why, Key: f.plan.Checkout.Infer.Key(node),
	}
	if e.Reason == "" {
		nearest, mismatches := f.Nearest(node)
		changes := Describe(ctx, f.view(node), nearest, mismatches)
		e.Changed, e.Files, e.Reason = changes.Labels(), changes.Files(), "changed: "+changes.String()
		isAsBefore := nearest == nil || len(changes) == 0
		switch {
		case f.mayBeCutOff(node):
			e.Reason = "unless the jobs that it needs make the same files again"
		case f.plan.Store.Of(e.Name).FailedLast() && isAsBefore:
			e.Reason = "it failed last time"
		case nearest == nil:
			e.Reason = "no pass is stored"
		case len(changes) == 0:
			e.Reason = "it failed here, which outranks the pass of " + nearest.SharedBy
		}
	}
	e.Changed, e.Files = result.List(e.Changed), result.List(e.Files)
	return e
}

// Nearest returns the recent pass of a job that differs least from what it would now be given, or nil.
func (f *Forecast) Nearest(node *graph.Node) (nearest *store.Result, mismatches []fact.Mismatch) {
	if d := f.decisions[node]; d.Result != nil && !d.Result.Facts.IsZero() {
		return d.Result, nil
	}
	const mostCompared = 8
	candidates := f.plan.Candidates(node)
	return NearestAmong(f.view(node), candidates[:min(len(candidates), mostCompared)])
}

// NearestAmong returns the result with the fewest mismatches in a view, and those.
func NearestAmong(j *view.Job, results []*store.Result) (nearest *store.Result, mismatches []fact.Mismatch) {
	for _, candidate := range results {
		found := slices.Collect(fact.Check(candidate.Facts, j))
		if nearest == nil || len(found) < len(mismatches) {
			nearest, mismatches = candidate, found
		}
	}
	return nearest, mismatches
}

// View returns a job as it would stand once its needs have been replayed.
func (f *Forecast) View(node *graph.Node) *view.Job { return f.view(node) }

// The labels under which files are grouped.
const (
	Inputs       = "inputs"
	LocalFiles   = "local files"
	OutsideFiles = "outside files"
)

// Changes has the paths that differ under each label. A label that is about no files has none.
type Changes map[string][]string

// Describe groups the mismatches of a result for a person.
func Describe(ctx context.Context, j *view.Job, r *store.Result, mismatches []fact.Mismatch) Changes {
	changes, hasSet := Changes{}, false
	for _, m := range mismatches {
		label := labelOf(j.Checkout(), m)
		if label == Inputs && !m.HasPath() {
			hasSet = true
		}
		if _, isListed := changes[label]; !isListed {
			changes[label] = nil
		}
		if m.HasPath() || m.Kind == fact.Above {
			changes[label] = append(changes[label], m.Label())
		}
	}
	if hasSet {
		changed := j.Checkout().Infer.Among(j.Node(), changedSince(ctx, j.Checkout(), r.RanOn))
		changes[Inputs] = append(changes[Inputs], changed...)
	}
	if _, differ := changes[infer.FileArgs]; differ && !hasSet {
		changes[infer.FileArgs] = pattern.Compile(j.Node().Job.Files).Filter(changedSince(ctx, j.Checkout(), r.RanOn))
	}
	for label, names := range changes {
		slices.Sort(names)
		changes[label] = slices.Compact(names)
	}
	return changes
}

func labelOf(c *view.Checkout, m fact.Mismatch) string {
	switch {
	case m.Kind == fact.Files && slices.Contains([]string{infer.Counted, infer.FileArgs}, m.Name):
		return m.Name
	case m.Kind == fact.Files:
		return Inputs
	case m.Kind == fact.Ignored, m.Kind == fact.Install:
		return LocalFiles
	case m.Kind == fact.Above, m.IsOutside():
		return OutsideFiles
	case m.Kind == fact.Age:
		return "its pass has expired"
	case m.Kind == fact.Signer:
		return "the pass of " + m.Name + " no longer counts"
	case m.Kind == fact.Worktree:
		return "it rests on " + m.Name + " in another worktree"
	case !m.HasPath():
		return m.Label()
	case snapshot.IsState(m.State), snapshot.IsState(m.Now), m.Kind == fact.Bytes:
		return Inputs
	case m.Kind != fact.File && c.Tree.HasFolder(m.Name):
		return Inputs
	}
	return LocalFiles
}

// Labels lists what has changed, in order.
func (c Changes) Labels() []string { return slices.Sorted(maps.Keys(c)) }

// Files lists the paths that have.
func (c Changes) Files() []string { return slices.Concat(c[Inputs], c[LocalFiles], c[OutsideFiles]) }

func (c Changes) String() string {
	const most = 6
	var parts []string
	for _, label := range c.Labels() {
		if len(c[label]) > 0 {
			label += " (" + text.Names(inWords(c[label])) + ")"
		}
		parts = append(parts, text.Line(label))
	}
	if len(parts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(parts[:most], ", "), len(parts)-most)
	}
	return strings.Join(parts, ", ")
}

// inWords spells out what a folder among the changed paths stands for.
func inWords(paths []string) []string {
	words := slices.Clone(paths)
	for i, path := range paths {
		if strings.HasSuffix(path, "/") {
			words[i] = "the list of files in " + path
		}
	}
	return words
}

// SourceOf describes a checkout in little space, so that a later miss can name
// the files that changed. One with very many edits gets an empty description.
func SourceOf(c *view.Checkout) store.Source {
	const mostEdits = 200
	if len(c.Tree.Dirty) > mostEdits {
		return store.Source{}
	}
	edits := make([]fact.Fact, len(c.Tree.Dirty))
	for i, name := range c.Tree.Dirty {
		edits[i] = editOf(c, name)
	}
	return store.Source{Commit: c.Tree.Head.Commit, Edits: fact.NewSet(edits...)}
}

func editOf(c *view.Checkout, name string) fact.Fact {
	file, _ := c.Tree.Find(name)
	return fact.Fact{Kind: fact.File, Name: name, State: file.State()}
}

func changedSince(ctx context.Context, c *view.Checkout, then store.Source) []string {
	if then.Commit == "" || c.Tree.Head.Commit == "" {
		return nil
	}
	names := slices.Concat(c.Tree.Dirty, c.CommittedSince(ctx, then.Commit))
	for edit := range then.Edits.All() {
		names = append(names, edit.Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		edit, _ := then.Edits.Find(fact.File, name)
		return edit == editOf(c, name)
	})
}
