package plan

import (
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run"
)

// An Action is what becomes of a job.
type Action string

// The actions.
const (
	Run    Action = "run"
	Replay Action = "replay"
	Skip   Action = "skip"
)

// A Node is one job of a plan.
type Node struct {
	Job  *config.Job
	Deps []*Node
	// Producer is the dependency whose output a standard reads.
	Producer *Node
	// MeasureOnly marks a standard that the goal does not ask for. It is measured
	// for the cache while its producer's output is at hand, and not reported.
	MeasureOnly bool
	// OtherPackages has those whose files are among the job's inputs, beside its own package's.
	OtherPackages []string
	// asked is how many of Deps, from the first, the config asks for. The rest are generators that it may read.
	asked int
	// isLinked says that Deps is whole.
	isLinked bool

	Invocation run.Invocation
	// Usage tells of the ignored files that it uses.
	Usage local.Usage
	Key   key.Key
	Parts key.Parts
	// Storable is false where the key does not tell all that the job depends on.
	Storable bool

	Action Action
	// Why explains the action. It is empty for a plain miss: see Plan.Explain.
	Why string
	// Pass is what a Replay replays.
	Pass cache.Pass
	// Restores says that the outputs on disk are not yet those of Pass. Waits says
	// that they must be put back after a dependency that runs.
	Restores, Waits bool
	// PassedFiles counts the files that a per_file job is not handed, and FilePasses has the passes that tell so.
	PassedFiles int
	FilePasses  map[key.Key]cache.Pass

	// isOffered says that the team has a pass for it.
	isOffered bool
	// noInputsMatched and isForeign hold for the job itself, or for a dependency.
	noInputsMatched, isForeign bool
}

// A Plan is the jobs of a goal by stage, each after its dependencies.
type Plan struct {
	Snapshot *Snapshot
	Nodes    []*Node
	// Skipped are the scope gates that nothing calls for.
	Skipped []*config.Job
	// TeamHint tells of a shared pass that does not hold here.
	TeamHint string
	Options

	byID map[config.JobID]*Node
}

// Options are what a plan goes by beside its snapshot.
type Options struct {
	Goal  Goal
	Cache cache.Cache
	// Team is asked for what Cache cannot answer. It may be nil.
	Team cache.Cache
	// DryRun says that Team stores none of the outputs that it finds.
	DryRun bool
	// FilePasses is asked for the single files of a per_file job that has to run. It may be nil.
	FilePasses cache.Cache
	// Review is how the config stands to the base's.
	Review *weakening.Review
	// Asked is when the verdict was asked for, which decides whether a pass has expired.
	Asked time.Time
	// Receipt is one of this very commit, whose passes count as stored. It may be nil.
	Receipt *receipt.Receipt
	// Unrestored has the jobs whose outputs this run has failed to put back.
	Unrestored map[config.JobID]error
}

// Make works out the keys, and decides what runs and what is replayed.
func Make(ctx context.Context, s *Snapshot, options Options) (*Plan, error) {
	targets, err := options.Goal.Targets(s.Config)
	if err != nil {
		return nil, err
	}
	if err := options.Goal.checkArgs(targets); err != nil {
		return nil, err
	}
	var untouched map[config.JobID]bool
	if options.Goal.IsWholeGate() && !options.Goal.AllScopes {
		if untouched, err = untouchedScopes(ctx, s, options.Review); err != nil {
			return nil, err
		}
	}
	g := newGraph(s.Config, options.Goal)
	g.generators = generatorsOfIgnoredFiles(s)
	p := &Plan{Snapshot: s, Options: options, byID: g.byID}
	// Fixers keep the config's order, whichever of them a later job depends on.
	for _, job := range targets {
		if job.Stage == config.Fix && !untouched[job.ID] {
			g.add(job)
		}
	}
	for _, job := range targets {
		if !untouched[job.ID] {
			g.add(job)
		}
	}
	for _, job := range targets {
		if g.byID[job.ID] == nil {
			p.Skipped = append(p.Skipped, job)
		}
	}
	if !options.Goal.IsWholeGate() && len(options.Goal.Args) == 0 {
		g.addMeasureOnly(s.Config.Jobs)
	}
	if err := g.findOtherPackages(); err != nil {
		return nil, err
	}
	// No need lies in a later stage, so each node still follows its dependencies.
	p.Nodes = slices.SortedStableFunc(slices.Values(g.nodes), func(a, b *Node) int { return a.Job.Stage.Compare(b.Job.Stage) })
	s.loadOutputs(targets)
	for _, node := range p.Nodes {
		node.setKey(s.Keys)
		node.Usage = s.Usage(node.Job)
		node.Storable = node.Storable && !s.maySeeUnstaged(node.Job)
		if len(p.Goal.Args) > 0 && node.Job == targets[0] {
			node.takeArgs(p.Goal.Args)
		}
	}
	passes := p.knownPasses(ctx)
	for _, node := range p.Nodes {
		p.decide(node, passes[node.Key])
		p.leaveOutPassed(ctx, node)
	}
	p.askTheTeam(ctx)
	runWhatRunningJobsNeed(p.Nodes)
	return p, nil
}

// Remake returns the plan as it would be made for a later scan of the worktree.
func (p *Plan) Remake(ctx context.Context, tree *snapshot.Tree) (*Plan, error) {
	s := *p.Snapshot
	if s.Among != nil { // What a fixer has changed is for the later jobs to judge too.
		s.Among = append(slices.Clone(s.Among), s.fixable(tree.Since(s.Tree).Changed)...)
		slices.Sort(s.Among)
		s.Among = slices.Compact(s.Among)
	}
	return Make(ctx, s.WithTree(tree), p.Options)
}

// Node finds a job's node, or returns nil.
func (p *Plan) Node(id config.JobID) *Node { return p.byID[id] }

// Jobs lists those of the nodes.
func (p *Plan) Jobs() []*config.Job {
	jobs := make([]*config.Job, len(p.Nodes))
	for i, node := range p.Nodes {
		jobs[i] = node.Job
	}
	return jobs
}

// HasToRun reports whether any job cannot be replayed.
func (p *Plan) HasToRun() bool {
	return slices.ContainsFunc(p.Nodes, func(node *Node) bool { return node.Action == Run })
}

func (n *Node) setKey(keys *key.Maker) {
	n.Invocation = keys.Invocation(n.Job)
	parts, hasInputs := keys.Parts(n.Job, n.Invocation)
	keys.Inputs.AddPackages(parts, n.Job, n.OtherPackages)
	n.noInputsMatched, n.isForeign = !hasInputs, len(keys.Foreign(n.Job)) > 0
	needs := make(map[string]key.Key, len(n.Deps))
	for _, dep := range n.Deps {
		needs[dep.Job.Name()] = dep.Key
		n.noInputsMatched, n.isForeign = n.noInputsMatched || dep.noInputsMatched, n.isForeign || dep.isForeign
	}
	parts.AddNeeds(needs)
	n.Parts, n.Key = parts, parts.Key()
	n.Storable = !n.Job.Cache.Never && !n.noInputsMatched && !n.isForeign
}
