package pattern

import (
	"sort"
	"strings"
)

// An Index matches many lists against one set of files. Each distinct pattern
// is tried once, and only on the paths that could match it.
type Index struct {
	files []string
	// dirs is sorted like files, each path with its trailing slash.
	dirs []directory
	hits map[Pattern]hits
	// repos are the files that are directories on disk: submodules.
	repos map[string]bool

	fileColumn, dirColumn column
}

// directory holds the files from first up to end.
type directory struct {
	path       string
	first, end int
}

type hits struct{ files, dirs Set }

// NewIndex takes sorted file paths. Those in submodules are directories on
// disk that count as one file: any pattern that could reach into one selects it.
func NewIndex(files, submodules []string) *Index {
	x := &Index{files: files, hits: map[Pattern]hits{}, repos: map[string]bool{}}
	for _, path := range submodules {
		x.repos[path] = true
	}
	var open []int
	for i, path := range files {
		for len(open) > 0 && !strings.HasPrefix(path, x.dirs[open[len(open)-1]].path) {
			x.dirs[open[len(open)-1]].end, open = i, open[:len(open)-1]
		}
		at := 0
		if len(open) > 0 {
			at = len(x.dirs[open[len(open)-1]].path)
		}
		for ; at < len(path); at++ {
			if path[at] == '/' {
				open = append(open, len(x.dirs))
				x.dirs = append(x.dirs, directory{path: path[:at+1], first: i, end: len(files)})
			}
		}
	}
	x.fileColumn.paths = files
	for _, dir := range x.dirs {
		x.dirColumn.paths = append(x.dirColumn.paths, dir.path)
	}
	return x
}

// Parts returns, for each pattern that is not negated, the files that the list
// selects through it. Lists that share a pattern get equal parts for it, so
// work on a part can be shared too.
func (x *Index) Parts(list List) []Set {
	selected := hits{NewSet(len(x.files)), NewSet(len(x.dirs))}
	for _, p := range list {
		if found := x.find(p); p.negated {
			selected.files.Subtract(found.files)
			selected.dirs.Subtract(found.dirs)
		} else {
			selected.files.Add(found.files)
			selected.dirs.Add(found.dirs)
		}
	}
	var parts []Set
	for _, p := range list {
		if p.negated {
			continue
		}
		found := x.find(p)
		part := found.files.Intersection(selected.files)
		covered := 0
		for d := range found.dirs.Intersection(selected.dirs).All() {
			part.insertRange(max(covered, x.dirs[d].first), x.dirs[d].end)
			covered = max(covered, x.dirs[d].end)
		}
		parts = append(parts, part)
	}
	return parts
}

// Select returns the files that the list selects.
func (x *Index) Select(list List) Set {
	all := NewSet(len(x.files))
	for _, part := range x.Parts(list) {
		all.Add(part)
	}
	return all
}

// Overruled returns the files that a negated pattern names in vain, since a
// directory above them stays selected.
func (x *Index) Overruled(list List) Set {
	overruled := NewSet(len(x.files))
	for i, p := range list {
		if p.negated {
			p.negated = false
			overruled.Add(x.Select(List{p}).Intersection(x.Select(list[:i+1])).Intersection(x.Select(list)))
		}
	}
	return overruled
}

func (x *Index) find(p Pattern) hits {
	found, known := x.hits[p]
	if known {
		return found
	}
	found = hits{files: p.search(&x.fileColumn, false), dirs: p.search(&x.dirColumn, true)}
	for path := range x.repos {
		// Negating a directory does not deselect the files in it that match by themselves.
		if at := sort.SearchStrings(x.files, path); p.negated {
			found.files.remove(at)
		} else if p.reachesInto(path) {
			found.files.Insert(at)
		}
	}
	x.hits[p] = found
	return found
}

func (p Pattern) search(paths *column, isDir bool) Set {
	found, literal := NewSet(len(paths.paths)), p.longestLiteral()
	candidates := paths.beginning("", literal)
	if p.anchored {
		candidates = paths.beginning(p.literalPrefix(), literal)
	} else if literal != "" {
		candidates = paths.named(p.literalPrefix(), literal)
	}
	for i := range candidates {
		if p.matches(strings.TrimSuffix(paths.paths[i], "/"), isDir) {
			found.Insert(i)
		}
	}
	return found
}

// reachesInto errs on the side of yes, since a submodule's files are not listed.
func (p Pattern) reachesInto(submodule string) bool {
	prefix := p.literalPrefix()
	return p.matches(submodule, true) || !p.anchored || strings.HasPrefix(prefix, submodule+"/") ||
		prefix != p.glob && strings.HasPrefix(submodule, prefix)
}
