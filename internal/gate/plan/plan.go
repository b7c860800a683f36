// Package plan decides, for one job after another, whether a result that is known answers for it.
// Every decision is a call of fact.Check. It runs no project command and writes nothing.
package plan

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// An Action is what becomes of a job.
type Action string

// The actions.
const (
	Run    Action = "run"
	Replay Action = "replay"
	Skip   Action = "skip"
)

// Options are what a plan goes by beside its checkout.
type Options struct {
	Goal graph.Goal
	// Asked is when the verdict was asked for, which decides whether a pass has expired.
	Asked time.Time
	// Receipts are of this very commit. Their results count as stored.
	Receipts []*receipt.Receipt
	// TrustsBase says that the user has named the base, and so vouches for its scopes.
	TrustsBase bool
	// DryRun has the store looked into for each file that would be restored.
	DryRun bool
}

// A Plan is the jobs of a goal, in some checkout. It is not safe for concurrent use.
type Plan struct {
	*graph.Graph
	Options
	Checkout *view.Checkout
	Store    *store.Store
	// Offered has the team's results, by the names of their jobs.
	Offered map[string][]*store.Result

	products *view.Products
	recorded map[string][]*store.Result
	sets     func() map[*config.Job]*outputs.Set
	scopes   *scopes
}

// Make links the jobs. It decides nothing yet.
func Make(ctx context.Context, c *view.Checkout, results *store.Store, options Options) (*Plan, error) {
	linked, err := c.Graph(options.Goal)
	if err != nil {
		return nil, err
	}
	p := &Plan{Graph: linked, Options: options, Store: results}
	p.products, p.recorded = view.NewProducts(), map[string][]*store.Result{}
	for _, each := range options.Receipts {
		for _, job := range each.Jobs {
			if !job.Facts.IsZero() {
				p.recorded[job.Name] = append(p.recorded[job.Name], job)
			}
		}
	}
	p.MoveTo(ctx, c)
	return p, nil
}

// MoveTo has the jobs that are yet to be decided go by another checkout: a later scan, or a copy.
func (p *Plan) MoveTo(ctx context.Context, c *view.Checkout) {
	p.Checkout, p.scopes = c, newScopes(ctx, c, p.Options)
	p.sets = sync.OnceValue(func() map[*config.Job]*outputs.Set { return declareOutputs(c) })
}

// View returns a job as it stands, once its needs have ended.
func (p *Plan) View(node *graph.Node) *view.Job { return p.ViewIn(p.Checkout, node) }

// ViewIn is View for another checkout.
func (p *Plan) ViewIn(c *view.Checkout, node *graph.Node) *view.Job {
	return c.For(node, p.products, p.Asked)
}

// End enters a job's result, for those that need it. That is nil if nothing is known of what it made.
func (p *Plan) End(node *graph.Node, ended *store.Result) { p.products.Add(node, ended) }

// Outputs returns the files of a job. That is nil for a commit, which has no folder to hold them.
func (p *Plan) Outputs(node *graph.Node) *outputs.Set { return p.sets()[node.Job] }

// OutputsNear lists the declared outputs of other jobs that could hold a file of this one's.
func (p *Plan) OutputsNear(node *graph.Node) (near []*outputs.Set) {
	own := p.Outputs(node)
	if !own.IsDeclared() {
		return nil
	}
	for _, job := range p.Checkout.Config.Jobs {
		if other := p.sets()[job]; other != own && own.MayMeet(other) {
			near = append(near, other)
		}
	}
	return near
}

func declareOutputs(c *view.Checkout) map[*config.Job]*outputs.Set {
	if c.IsCommit() {
		return nil
	}
	buildsIn := map[string]int{}
	for _, job := range c.Config.Jobs {
		if len(job.Outputs) > 0 {
			buildsIn[path.Clean(job.Dir)]++
		}
	}
	sets, blobStore := map[*config.Job]*outputs.Set{}, blobs.Open(c.Project.Repo.Admin, c.Config.Gate.StoreLimit)
	for _, job := range c.Config.Jobs {
		declared := outputs.Declaration{
			Job: job.Name(), Patterns: job.OutputPatterns(), MayBeTracked: job.Kind == config.Generator, Handles: c.Handles,
			NewIgnorer: func() outputs.Ignorer { return c.Tree.Ignorer() },
			IsApart: func(dir string) bool {
				return job.Packages != nil && job.Packages.IsNested(dir+"/any", job.ID.Package)
			},
		}
		if dir := path.Clean(job.Dir); len(job.Outputs) > 0 && buildsIn[dir] == 1 {
			declared.Notes = wellknown.NotesIn(strings.TrimSuffix(pattern.Literal(dir), "/."))
		}
		sets[job] = outputs.New(declared, c.Generated, blobStore)
	}
	return sets
}

// Wanted are the files of a result.
func Wanted(r *store.Result) outputs.Wanted {
	return outputs.Wanted{Made: r.Made, Manifest: r.Outputs, BoundTo: r.BoundTo, IsShared: r.SharedBy != ""}
}

// KeepsFiles reports whether a job is there to make files, which a replay must then leave in place.
// What any other job writes matters only to one that needs it and has to run.
func KeepsFiles(job *config.Job) bool {
	if job.Outputs != nil || job.Kind == config.Generator {
		return len(job.OutputPatterns()) > 0
	}
	return job.Stage == config.Build
}

// Foreign lists the installs of the jobs that lead into another checkout.
func (p *Plan) Foreign() (all []toolchain.Foreign) {
	for _, node := range p.Nodes {
		for _, foreign := range p.Checkout.Infer.Job(node).Foreign {
			if !slices.Contains(all, foreign) {
				all = append(all, foreign)
			}
		}
	}
	return all
}
