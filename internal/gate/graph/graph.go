// Package graph links the jobs of a goal to those that they need. It does no I/O.
package graph

import (
	"slices"

	"github.com/git-discern/git-discern/internal/project/config"
)

// A Node is one job of a graph.
type Node struct {
	Job *config.Job
	// Needs are the same under every command, so that a job has one result.
	Needs []*Node
	// Producer is the need whose output a standard reads.
	Producer *Node
	// IsTarget says that the goal asks for the job itself.
	IsTarget bool
	// MeasureOnly marks a standard that the goal does not ask for. It is measured
	// for the store while its producer's output is at hand, and not reported.
	MeasureOnly bool
	// IsSkipped marks a job that the goal leaves out.
	IsSkipped bool
	// Args are those that were typed for the job.
	Args []string
	// OtherPackages has those whose files are among the job's default inputs, beside its own package's.
	OtherPackages []string
	// Unbuilt has the packages in which a ^ of its needs found no step, and whose sources it uses as they are.
	Unbuilt []string

	// asked is how many of Needs, from the first, are no generators that it merely may read.
	asked int
	// isLinked says that Needs is whole.
	isLinked bool
	// others has all the nodes of its graph, by name.
	others   map[string]*Node
	upstream func() map[*Node]bool
}

// Declared returns the needs that the config names.
func (n *Node) Declared() []*Node {
	if n.Job.Needs == nil && n.Producer == nil {
		return nil
	}
	return n.Needs[:n.asked]
}

// Follows reports whether the job needs another, directly or not.
func (n *Node) Follows(other *Node) bool { return len(n.Needs) > 0 && n.upstream()[other] }

// FollowsJob is Follows for a step's name.
func (n *Node) FollowsJob(name string) bool { return n.Follows(n.others[name]) }

func (n *Node) findUpstream() map[*Node]bool {
	found := map[*Node]bool{}
	for queue := slices.Clone(n.Needs); len(queue) > 0; queue = queue[1:] {
		if need := queue[0]; !found[need] {
			found[need] = true
			queue = append(queue, need.Needs...)
		}
	}
	return found
}

// A Graph has its nodes by stage, each after its needs, and otherwise in the config's order.
type Graph struct {
	Nodes  []*Node
	byName map[string]*Node
}

// Node finds a step by its name, or returns nil.
func (g *Graph) Node(name string) *Node { return g.byName[name] }

// Jobs lists those of the nodes.
func (g *Graph) Jobs() []*config.Job {
	jobs := make([]*config.Job, len(g.Nodes))
	for i, node := range g.Nodes {
		jobs[i] = node.Job
	}
	return jobs
}

// Build links a goal's jobs. generators are those that write ignored files, which any later job may read.
func Build(c *config.Config, goal Goal, generators []*config.Job) (*Graph, error) {
	targets, err := goal.Targets(c)
	if err != nil {
		return nil, err
	}
	if err := goal.checkArgs(targets); err != nil {
		return nil, err
	}
	b := newBuilder(c, goal, generators)
	// Fixers keep the config's order, whichever of them a later job needs.
	for _, job := range targets {
		if job.Stage == config.Fix {
			b.add(job)
		}
	}
	for _, job := range targets {
		node := b.add(job)
		node.IsTarget, node.Args = true, goal.Args
	}
	if !goal.IsWholeGate() && len(goal.Args) == 0 {
		b.addMeasureOnly(c.Jobs)
	}
	if err := b.findOtherPackages(); err != nil {
		return nil, err
	}
	// No need lies in a later stage, so each node still follows its needs.
	slices.SortStableFunc(b.nodes, func(a, b *Node) int { return a.Job.Stage.Compare(b.Job.Stage) })
	return &Graph{Nodes: b.nodes, byName: b.linked}, nil
}

// Alone is the node of a command that needs nothing.
func Alone(job *config.Job) *Node { return &Node{Job: job} }
