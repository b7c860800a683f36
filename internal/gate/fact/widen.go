package fact

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Widener says how far facts about paths may be merged, and what a merged one is.
type Widener interface {
	// Covers reports whether the Folder fact of dir changes whenever f, which lies in it, would.
	Covers(dir string, f Fact) bool
	State(Fact) string
}

// Widen brings the number of facts about paths down toward most. It replaces those in the fullest
// folders by one fact about each whole folder, and so drops none. It reorders the facts that it is given.
//
// Each folder gets a share of the room. So a crowded one never has a few files elsewhere widen to all of /usr.
func Widen(facts []Fact, most int, w Widener) []Fact {
	others, withPaths := moveToFront(facts, func(f Fact) bool { return !f.HasPath() })
	inside, outside := moveToFront(withPaths, func(f Fact) bool { return !f.IsOutside() })
	wide := widening{Widener: w, kept: slices.Clone(others)}
	wide.share([]group{{".", inside}, {"", outside}}, most)
	return wide.kept
}

type widening struct {
	Widener
	kept []Fact
}

// A group is the facts about what lies in one folder. The folder "" is all that is outside the worktree.
type group struct {
	dir   string
	facts []Fact
}

// share takes the smallest groups first, so that the others get the room which those leave.
func (w *widening) share(groups []group, room int) {
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(len(a.facts), len(b.facts)) })
	for i, each := range groups {
		before := len(w.kept)
		w.fit(each, max(room/(len(groups)-i), 1))
		room -= len(w.kept) - before
	}
}

func (w *widening) fit(g group, room int) {
	if len(g.facts) <= room {
		w.kept = append(w.kept, g.facts...)
		return
	}
	before := len(w.kept)
	own, below := g.split()
	if len(own)+len(below) > room {
		own, below = w.merge(g).split()
	}
	w.kept = append(w.kept, own...)
	w.share(below, room-(len(w.kept)-before))
}

// merge keeps one fact for the whole folder, and returns what that does not cover.
func (w *widening) merge(g group) group {
	if g.dir == "" || path.Base(g.dir) == ".." {
		return g
	}
	covered, rest := moveToFront(g.facts, func(f Fact) bool { return f.isMergeable(g.dir, w) })
	if len(covered) < 2 {
		return g
	}
	whole := Fact{Kind: Folder, Name: g.dir}
	whole.State = w.State(whole)
	w.kept = append(w.kept, whole)
	return group{g.dir, rest}
}

// isMergeable is false for a fact that says more than the folder's present state does.
func (f Fact) isMergeable(dir string, w Widener) bool {
	if f.State == Unknown || f.Left != "" {
		return false
	}
	return f.Kind != Bytes && w.Covers(dir, f)
}

// split parts the facts about the folder and its own files from those in each folder within it.
func (g group) split() (own []Fact, below []group) {
	slices.SortStableFunc(g.facts, func(a, b Fact) int { return strings.Compare(g.childOf(a), g.childOf(b)) })
	for rest := g.facts; len(rest) > 0; {
		dir, end := g.childOf(rest[0]), 1
		for end < len(rest) && g.childOf(rest[end]) == dir {
			end++
		}
		if dir == "" {
			own = rest[:end]
		} else {
			below = append(below, group{dir, rest[:end]})
		}
		rest = rest[end:]
	}
	return own, below
}

// childOf returns the folder within the group's own that holds what a fact is about, or "".
func (g group) childOf(f Fact) string {
	start := len(g.dir) + 1
	if g.dir == "." {
		start = 0
	}
	if f.Name == g.dir || len(f.Name) <= start {
		return ""
	}
	if slash := strings.IndexByte(f.Name[start:], '/'); slash >= 0 {
		return f.Name[:start+slash]
	}
	if f.Kind == File || f.Kind == Bytes {
		return ""
	}
	return f.Name
}

// moveToFront keeps the order within each part, since that of two facts about one thing matters.
func moveToFront(facts []Fact, isFirst func(Fact) bool) (front, back []Fact) {
	var later []Fact
	count := 0
	for _, f := range facts {
		if isFirst(f) {
			facts[count] = f
			count++
		} else {
			later = append(later, f)
		}
	}
	copy(facts[count:], later)
	return facts[:count], facts[count:]
}
