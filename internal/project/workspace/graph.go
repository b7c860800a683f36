package workspace

import (
	"maps"
	"path"
	"slices"
)

// A Graph is how the members depend on each other. Packages are known by their
// folders, and lists of them are sorted.
type Graph struct {
	needs, reads map[string][]string
}

// Needs lists the packages that dir depends on directly, and that come before it.
func (g *Graph) Needs(dir string) []string { return g.needs[dir] }

// Reaches lists the other packages whose files may matter to dir: those that it
// depends on, directly or not, and those that it only reads.
func (g *Graph) Reaches(dir string) []string {
	reached := reach(dir, g.needs, g.reads)
	delete(reached, dir)
	return slices.Sorted(maps.Keys(reached))
}

// Cycle returns packages that need each other, with the first again at the end, or nil.
func (g *Graph) Cycle() []string {
	finished := map[string]bool{}
	var visit func(trail []string, dir string) []string
	visit = func(trail []string, dir string) []string {
		if done, seen := finished[dir]; done {
			return nil
		} else if seen {
			return append(trail[slices.Index(trail, dir):], dir)
		}
		finished[dir] = false
		for _, next := range g.needs[dir] {
			if cycle := visit(append(trail, dir), next); cycle != nil {
				return cycle
			}
		}
		finished[dir] = true
		return nil
	}
	for _, dir := range slices.Sorted(maps.Keys(g.needs)) {
		if cycle := visit(nil, dir); cycle != nil {
			return cycle
		}
	}
	return nil
}

func reach(from string, edges ...map[string][]string) map[string]bool {
	reached := map[string]bool{from: true}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, kind := range edges {
			for _, next := range kind[queue[0]] {
				if !reached[next] {
					reached[next], queue = true, append(queue, next)
				}
			}
		}
	}
	return reached
}

// A strength is how much one package depends on another.
type strength int

const (
	// reads puts the two in no order.
	reads strength = iota + 1
	// prefers is a dependency that may point back, as a test's or a peer's may.
	// It orders the two unless that would close a cycle.
	prefers
	needs
)

// links gathers what the manifests say.
type links struct {
	workspace *Workspace
	found     map[string]map[string]strength
}

// add links a member to the one that holds the path to, if there is one.
func (l *links) add(from, to string, how strength) {
	if to = l.workspace.owner(to); to == "" || to == from {
		return
	}
	if l.found[from] == nil {
		l.found[from] = map[string]strength{}
	}
	l.found[from][to] = max(l.found[from][to], how)
}

func (w *Workspace) readGraph() (*Graph, error) {
	l := &links{workspace: w, found: map[string]map[string]strength{}}
	for _, r := range readers {
		var dirs []string
		for _, m := range w.Members {
			if slices.Contains(m.Kinds, r.kind) || m.Kinds == nil && w.files.has(path.Join(m.Dir, r.manifest)) {
				dirs = append(dirs, m.Dir)
			}
		}
		if dirs == nil {
			continue
		}
		if err := r.link(w.files, dirs, l); err != nil {
			return nil, err
		}
	}
	for _, m := range w.Members {
		// Go and Cargo stop at a package within a package. Other tools walk into it.
		if outer := w.owner(path.Dir(m.Dir)); outer != "" && !w.IsCompiled(outer) {
			l.add(outer, m.Dir, reads)
		}
	}
	return l.graph(), nil
}

// IsCompiled reports whether only Go or Cargo lists the folder. Their tools read
// no source of another package unless it is a dependency.
func (w *Workspace) IsCompiled(dir string) bool {
	return (w.Is(dir, Go) || w.Is(dir, Cargo)) && !w.Is(dir, Node) && !w.Is(dir, UV)
}

func (l *links) graph() *Graph {
	g := &Graph{needs: map[string][]string{}, reads: map[string][]string{}}
	for _, how := range []strength{needs, prefers, reads} {
		for _, from := range l.workspace.Dirs() {
			for _, to := range slices.Sorted(maps.Keys(l.found[from])) {
				switch {
				case l.found[from][to] != how:
				case how == needs, how == prefers && !reach(to, g.needs)[from]:
					g.needs[from] = append(g.needs[from], to)
				default:
					g.reads[from] = append(g.reads[from], to)
				}
			}
		}
	}
	for _, list := range g.needs {
		slices.Sort(list)
	}
	return g
}
