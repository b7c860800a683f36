package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/project/config"
)

// An urgency is that of a job, and of all that waits for it.
type urgency struct {
	// rank is 2 for smoke, and 1 for a job that failed last time.
	rank int
	// path is the time that the longest chain of jobs takes.
	path time.Duration
}

// sortByUrgency takes nodes that each follow their dependencies. It puts smoke
// first, then what failed last time, then the start of the longest path.
func sortByUrgency(nodes []*graph.Node, history store.History) {
	const ifNeverTimed = time.Second
	of := make(map[*graph.Node]urgency, len(nodes))
	for _, node := range slices.Backward(nodes) {
		own, last := of[node], history.Jobs[node.Job.Name()]
		own.path += cmp.Or(last.Duration.Duration(), ifNeverTimed)
		if node.Job.ID.Name == config.Smoke {
			own.rank = 2
		} else if last.Failed {
			own.rank = max(own.rank, 1)
		}
		of[node] = own
		for _, dep := range node.Needs {
			of[dep] = urgency{max(of[dep].rank, own.rank), max(of[dep].path, own.path)}
		}
	}
	slices.SortStableFunc(nodes, func(a, b *graph.Node) int {
		return cmp.Or(cmp.Compare(of[b].rank, of[a].rank), cmp.Compare(of[b].path, of[a].path))
	})
}
