package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/project/config"
)

// knownPasses takes what the receipt has, and asks the cache for the rest.
func (p *Plan) knownPasses(ctx context.Context) map[key.Key]cache.Pass {
	if p.Goal.Rerun {
		return nil
	}
	passes, recorded := map[key.Key]cache.Pass{}, p.Receipt.ByName()
	var wanted []key.Key
	for _, node := range p.Nodes {
		if job := recorded[node.Job.Name()]; job.Outcome.Passed() && job.Key == node.Key && node.Job.Cache.Allows(job.At, p.Asked) {
			passes[node.Key] = passFromReceipt(node, job, p.Receipt.Standards)
		} else if node.Storable {
			wanted = append(wanted, node.Key)
		}
	}
	maps.Copy(passes, p.Cache.Lookup(ctx, wanted))
	return passes
}

func passFromReceipt(node *Node, job receipt.Job, standards []standard.Measurement) cache.Pass {
	pass := cache.Pass{
		Key: node.Key, Job: job.Name, Duration: job.Duration, At: job.At, Local: job.Local, Tries: job.Tries, Shared: job.Voucher,
		Outputs: job.Outputs, OutputsRoot: job.OutputsRoot, BuiltOn: job.BuiltOn,
	}
	for _, measured := range standards {
		if node.Job.Standard != nil && measured.Name == node.Job.ShortName() {
			pass.Value = &measured.Value
		}
	}
	return pass
}

// decide takes the zero Pass if none is known.
func (p *Plan) decide(n *Node, known cache.Pass) {
	n.Action = Run
	switch {
	case n.HasNoFiles():
		n.Action, n.Why = Skip, NoFilesReason
	case p.Goal.Rerun:
		n.Why = "--rerun"
	case known.Key != "":
		p.choosePass(n, known.Variants())
	case n.Job.Cache.Never:
		n.Why = "cache = false"
	case n.isForeign:
		n.Why = "an install leads into another checkout"
	case n.noInputsMatched:
		n.Why = "its inputs, or those of a job it depends on, match no file"
	}
	if n.MeasureOnly && n.Action == Run {
		n.Action = Skip // It runs only if its producer does.
	}
}

// choosePass replays the first pass that holds here, or says why the latest does not.
func (p *Plan) choosePass(n *Node, passes []cache.Pass) {
	for _, pass := range passes {
		switch differing := p.Snapshot.Differing(n.Job, pass.Local); {
		case n.Job.Standard != nil && pass.Value == nil:
		case !p.Snapshot.honours(n.Key, pass.Shared):
			n.Why = cmp.Or(n.Why, "the pass of "+pass.Shared.Signer+" no longer counts")
		case p.Snapshot.distrusted(pass.BuiltOn) != "":
			n.Why = cmp.Or(n.Why, "it ran on outputs from "+p.Snapshot.distrusted(pass.BuiltOn)+", which no longer count")
		case len(differing) > 0:
			n.Why = cmp.Or(n.Why, "changed: "+local.Describe(differing))
		case !n.Job.Cache.Allows(pass.At, p.Asked):
			n.Why = cmp.Or(n.Why, "its pass is older than cache = "+n.Job.Cache.String())
		default:
			if err := p.takeOutputs(n, pass); err != nil {
				n.Why = cmp.Or(n.Why, err.Error())
				continue
			}
			n.Action, n.Pass, n.Why = Replay, pass, "it passed on these inputs"
			if pass.Shared != nil {
				n.Why += ", says " + pass.Shared.Signer
			}
			return
		}
	}
}

// runWhatRunningJobsNeed turns replays into runs. A job that runs needs its
// dependencies' files on disk, so those that have no stored outputs run too.
func runWhatRunningJobsNeed(nodes []*Node) {
	var queue, generators []*Node
	readers, smoke := map[*Node][]*Node{}, map[string][]*Node{}
	for _, node := range nodes {
		readers[node.Producer] = append(readers[node.Producer], node)
		if node.Action == Run {
			queue = append(queue, node)
		}
		if node.Job.Kind == config.Generator {
			generators = append(generators, node)
		} else if node.Job.ID.Name == config.Smoke {
			smoke[node.Job.ID.Package] = append(smoke[node.Job.ID.Package], node)
		}
	}
	force := func(nodes []*Node, why string, cause *Node) {
		for _, node := range nodes {
			if node.Action != Run && !node.HasNoFiles() && !node.Job.PerFile {
				node.Action, node.Why = Run, fmt.Sprintf(why, cause.Job.Name())
				queue = append(queue, node)
			}
		}
	}
	restored := map[*Node]bool{}
	var needFiles func(nodes []*Node, why string, cause *Node)
	needFiles = func(nodes []*Node, why string, cause *Node) {
		for i, node := range nodes {
			if !node.bringsFiles() {
				force(nodes[i:i+1], why, cause)
			} else if !restored[node] {
				restored[node] = true
				needFiles(node.Deps, why, cause)
			}
		}
	}
	for len(queue) > 0 {
		cause := queue[0]
		needFiles(cause.Deps, "%s has to run, and depends on it", cause)
		force(readers[cause], "it reads the output of %s, which has to run", cause)
		needFiles(generators, "%s has to run, and may read what it generates", cause)
		if cause.Job.Stage == config.Test {
			force(smoke[""], "%s has to run, and smoke goes first", cause)
			force(smoke[cause.Job.ID.Package], "%s has to run, and smoke goes first", cause)
		}
		if queue = queue[1:]; len(queue) == 0 {
			for _, waiting := range markWaiting(nodes) {
				needFiles(waiting.Deps, "%s may have to run, and depends on it", waiting)
			}
		}
	}
}
