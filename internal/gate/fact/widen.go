package fact

import (
	"cmp"
	"maps"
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

// Widen brings the number of facts about paths down toward most. It replaces those in the
// deepest and fullest folders by one fact about each whole folder, and so drops none.
func Widen(facts []Fact, most int, w Widener) []Fact {
	var others, wide []Fact
	deepest := 0
	for _, f := range facts {
		if !f.HasPath() {
			others = append(others, f)
			continue
		}
		wide, deepest = append(wide, f), max(deepest, strings.Count(f.Name, "/"))
	}
	for depth := deepest; depth >= 0 && len(wide) > most; depth-- {
		wide = mergeAt(wide, depth, most, w)
	}
	for i, f := range wide {
		if f.Kind == Folder && f.State == Absent {
			wide[i].State = w.State(f)
		}
	}
	return append(others, wide...)
}

// mergeAt merges folders whose paths have depth parts.
func mergeAt(facts []Fact, depth, most int, w Widener) (kept []Fact) {
	byFolder := map[string][]Fact{}
	for _, f := range facts {
		dir, isBelow := folderAt(f, depth)
		if isBelow && f.isMergeable(dir, w) {
			byFolder[dir] = append(byFolder[dir], f)
		} else {
			kept = append(kept, f)
		}
	}
	fullestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byFolder[b]), len(byFolder[a])), strings.Compare(a, b))
	}
	count := len(facts)
	for _, dir := range slices.SortedFunc(maps.Keys(byFolder), fullestFirst) {
		group := byFolder[dir]
		if count <= most || len(group) == 1 {
			kept = append(kept, group...)
			continue
		}
		kept, count = append(kept, Fact{Kind: Folder, Name: dir}), count-len(group)+1
	}
	return kept
}

// isMergeable is false for a fact that says more than the folder's present state does.
func (f Fact) isMergeable(dir string, w Widener) bool {
	if f.State == Unknown || f.Left != "" {
		return false
	}
	return f.Kind != Bytes && w.Covers(dir, f)
}

// folderAt returns the folder of that depth which holds what a fact is about.
func folderAt(f Fact, depth int) (dir string, found bool) {
	if depth == 0 {
		return ".", !f.IsOutside()
	}
	parts := strings.Split(f.Name, "/")
	if f.Kind == File {
		parts = parts[:len(parts)-1]
	}
	if len(parts) < depth {
		return "", false
	}
	dir = strings.Join(parts[:depth], "/")
	return dir, dir != "" && path.Base(dir) != ".."
}
