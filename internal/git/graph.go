package git

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// A Set is some commits.
type Set map[ID]bool

// A Graph is the history of some tips and of the trunk, back to where they all meet.
// It answers questions that would each take a Git process.
type Graph struct {
	Trunk ID
	// floor is a commit of the trunk that every tip contains. It is empty if there is none.
	floor   ID
	parents map[ID][]ID
	// unlanded are the commits that the trunk lacks, and recent are the trunk's since floor. Parents come first.
	unlanded, recent []ID
	// rank is the place of each commit of unlanded in that list.
	rank map[ID]int
}

// Graph reads the history of tips. Of former, which may be gone, it reads what the trunk lacks.
func (r *Repo) Graph(ctx context.Context, trunk ID, tips, former []ID) (g *Graph, err error) {
	g = &Graph{Trunk: trunk, floor: trunk, parents: map[ID][]ID{}, rank: map[ID]int{}}
	if g.unlanded, err = g.read(ctx, r, trunk, slices.Concat(tips, former)); err != nil {
		return nil, err
	}
	for i, commit := range g.unlanded {
		g.rank[commit] = i
	}
	_, boundary := g.Cut(slices.Concat(tips, g.unlanded), g.IsUnlanded)
	boundary = slices.DeleteFunc(boundary, func(commit ID) bool { return commit == trunk })
	if len(boundary) == 0 {
		return g, nil
	}
	if g.floor, err = r.commonAncestor(ctx, boundary); err != nil {
		return nil, err
	}
	g.recent, err = g.read(ctx, r, g.floor, []ID{trunk})
	return g, err
}

// read adds the commits that the tips have and without lacks, and lists them.
func (g *Graph) read(ctx context.Context, r *Repo, without ID, tips []ID) (commits []ID, err error) {
	if without != "" {
		tips = append(tips, "^"+without)
	}
	out, err := r.run(ctx, call{
		args:  []string{"rev-list", "--parents", "--topo-order", "--reverse", "--ignore-missing", "--stdin"},
		stdin: lineEach(tips),
	})
	for line := range strings.Lines(out) {
		if ids := idsIn(line); len(ids) > 0 {
			g.parents[ids[0]], commits = ids[1:], append(commits, ids[0])
		}
	}
	return commits, err
}

func (r *Repo) commonAncestor(ctx context.Context, commits []ID) (ID, error) {
	if len(commits) == 1 {
		return commits[0], nil
	}
	out, err := r.readLine(ctx, append([]string{"merge-base", "--octopus"}, asArgs(commits)...)...)
	if saidNo(err) {
		return "", nil
	}
	return ID(out), err
}

// Parents returns nothing for a commit that lies beyond the graph.
func (g *Graph) Parents(commit ID) []ID { return g.parents[commit] }

// IsUnlanded reports whether a commit is in the history of a tip, and not in the trunk's.
func (g *Graph) IsUnlanded(commit ID) bool {
	_, found := g.rank[commit]
	return found
}

// IsRecent reports whether a commit is the trunk's, and some tip may lack it.
func (g *Graph) IsRecent(commit ID) bool {
	_, found := g.parents[commit]
	return found && !g.IsUnlanded(commit)
}

// Recent lists the commits of which IsRecent is true, parents first.
func (g *Graph) Recent() []ID { return g.recent }

// Cut walks down from the tips for as long as commits are inside. It
// returns those, and the commits at which it stopped.
func (g *Graph) Cut(tips []ID, isInside func(ID) bool) (inside Set, boundary []ID) {
	inside = Set{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		switch commit := queue[0]; {
		case inside[commit]:
		case isInside(commit):
			inside[commit], queue = true, append(queue, g.parents[commit]...)
		default:
			boundary = append(boundary, commit)
		}
	}
	slices.Sort(boundary)
	return inside, slices.Compact(boundary)
}

// History returns the tips and all their ancestors that the graph has.
func (g *Graph) History(tips ...ID) Set {
	all, _ := g.Cut(tips, func(ID) bool { return true })
	return all
}

// Newest returns those of the commits that no other of them contains, in their order.
func (g *Graph) Newest(commits []ID) []ID {
	if len(commits) < 2 {
		return commits
	}
	var parents []ID
	for _, commit := range commits {
		parents = append(parents, g.parents[commit]...)
	}
	contained := g.History(parents...)
	return slices.DeleteFunc(slices.Clone(commits), func(commit ID) bool {
		// What the graph does not have lies below its floor.
		if _, isKnown := g.parents[commit]; !isKnown && commit != g.floor {
			return true
		}
		return contained[commit]
	})
}

// InOrder lists unlanded commits, parents first.
func (g *Graph) InOrder(commits Set) []ID {
	return slices.SortedFunc(maps.Keys(commits), func(a, b ID) int { return g.rank[a] - g.rank[b] })
}
