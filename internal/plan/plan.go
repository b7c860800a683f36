package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/internal/treestate"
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
	// Rider marks a standard that is measured for the store, and not judged.
	Rider bool
	// Counted are the files that a standard's `per` counts.
	Counted []treestate.File

	Key   store.Key
	Parts store.Parts
	// Storable is false where the key does not tell all that the job depends on.
	Storable bool

	Action Action
	// Why explains the action. It is empty for a plain miss: see Plan.Explain.
	Why string
	// Pass is what a Replay replays.
	Pass store.Pass

	// blind marks a job whose inputs, or a dependency's, match no file.
	blind bool
}

// A Plan is the jobs of a goal by stage, each after its dependencies.
type Plan struct {
	Survey *Survey
	Nodes  []*Node
	Hints  []string
	// Skipped are the scope gates that nothing calls for.
	Skipped []*config.Job
}

// Options are what a plan may go by beside the survey.
type Options struct {
	Goal Goal
	// Untouched names the scope gates that need not run.
	Untouched map[string]bool
	// Vouching is a receipt of this very commit, whose passes count as stored.
	Vouching *receipt.Receipt
}

// Plan works out the keys, and decides what runs and what is replayed.
func (s *Survey) Plan(options Options) (*Plan, error) {
	targets, err := options.Goal.Targets(s.Config)
	if err != nil {
		return nil, err
	}
	g, p := newGraph(s.Config, options.Goal), &Plan{Survey: s}
	for _, job := range targets {
		if !options.Untouched[job.Name] {
			g.add(job)
		}
	}
	for _, job := range targets {
		if g.nodeOf[job] == nil {
			p.Skipped = append(p.Skipped, job)
		}
	}
	if !options.Goal.IsWholeGate() {
		g.addRiders(s.Config.Jobs)
	}
	// No need lies in a later stage, so each node still follows its dependencies.
	p.Nodes = slices.SortedStableFunc(slices.Values(g.nodes), func(a, b *Node) int { return a.Job.Stage.Compare(b.Job.Stage) })
	for _, node := range p.Nodes {
		p.key(node)
		p.decide(node, options)
	}
	p.propagate()
	p.Hints = p.patternHints()
	return p, nil
}

// Node finds a job's node.
func (p *Plan) Node(job *config.Job) *Node {
	return p.Nodes[slices.IndexFunc(p.Nodes, func(node *Node) bool { return node.Job == job })]
}

// HasToRun reports whether any job cannot be replayed.
func (p *Plan) HasToRun() bool {
	return slices.ContainsFunc(p.Nodes, func(node *Node) bool { return node.Action == Run })
}

func (p *Plan) key(node *Node) {
	job, files := node.Job, p.Survey.files()
	node.Parts = maps.Clone(p.Survey.Context(job))
	var found bool
	node.Parts[partInputs], found = files.of(job)
	if job.Standard != nil && job.Standard.Per.Unit != "" {
		node.Parts[partCounted], _ = files.matching(job.Standard.Per.Paths)
		node.Counted = p.Survey.selected(job.Standard.Per.Paths)
	}
	node.blind = !found
	for _, dep := range node.Deps {
		node.Parts[partNeed+dep.Job.Name] = string(dep.Key)
		node.blind = node.blind || dep.blind
	}
	node.Key = keyOf(node.Parts)
	node.Storable = job.Cache && !node.blind
}

func (p *Plan) decide(node *Node, options Options) {
	node.Action = Run
	pass, found := vouchedFor(node, options.Vouching)
	if !found && node.Storable && !options.Goal.Rerun {
		pass, found = store.Open(p.Survey.Project.Repo.Admin).Get(node.Key)
	}
	switch {
	case options.Goal.Rerun:
		node.Why = "--rerun"
	case found && (node.Job.Standard == nil || pass.Value != nil):
		node.Action = Replay
		node.Pass = pass
		node.Why = "it passed on these inputs"
	case !node.Job.Cache:
		node.Why = "cache = false"
	case node.blind:
		node.Why = "its inputs, or those of a job it depends on, match no file"
	}
	if node.Rider && node.Action == Run {
		node.Action = Skip // It runs only if its producer does.
	}
}

func vouchedFor(node *Node, r *receipt.Receipt) (store.Pass, bool) {
	if r == nil {
		return store.Pass{}, false
	}
	at := slices.IndexFunc(r.Jobs, func(job receipt.Job) bool { return job.Name == node.Job.Name && job.Outcome.Passed() })
	if at < 0 {
		return store.Pass{}, false
	}
	pass := store.Pass{Key: node.Key, Job: node.Job.Name, Duration: r.Jobs[at].Duration}
	for _, measured := range r.Standards {
		if node.Job.Standard != nil && measured.Name == node.Job.ShortName() {
			pass.Value = &measured.Value
		}
	}
	return pass, true
}

// propagate follows from the store holding verdicts and no files: whatever a
// running job might read the output of has to run too.
func (p *Plan) propagate() {
	var queue, generators, smoke []*Node
	readers := map[*Node][]*Node{}
	for _, node := range p.Nodes {
		readers[node.Producer] = append(readers[node.Producer], node)
		if node.Action == Run {
			queue = append(queue, node)
		}
		if node.Job.Kind == config.Generator {
			generators = append(generators, node)
		} else if node.Job.Name == config.Smoke {
			smoke = append(smoke, node)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		cause := queue[0]
		force := func(nodes []*Node, why string) {
			for _, node := range nodes {
				if node.Action != Run {
					node.Action, node.Why = Run, fmt.Sprintf(why, cause.Job.Name)
					queue = append(queue, node)
				}
			}
		}
		force(cause.Deps, "%s has to run, and depends on it")
		force(readers[cause], "it reads the output of %s, which has to run")
		force(generators, "%s has to run, and may read what it generates")
		if cause.Job.Stage == config.Test {
			force(smoke, "%s has to run, and smoke goes first")
		}
	}
}
