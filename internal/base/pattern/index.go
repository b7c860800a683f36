package pattern

import (
	"slices"
	"sort"
	"strings"
)

// An Index matches many lists against one set of files. Each distinct pattern
// is tried once, and only on the paths that could match it.
type Index struct {
	files []string
	// dirs is sorted like files, each path with its trailing slash.
	dirs []directory
	hits map[Pattern]Set
	// repos are the files that are directories on disk: submodules.
	repos map[string]bool

	fileColumn, dirColumn column
}

// directory holds the files from first up to end.
type directory struct {
	path       string
	first, end int
}

// NewIndex takes sorted file paths. Those in submodules are directories on
// disk that count as one file: any pattern that could reach into one selects it.
func NewIndex(files, submodules []string) *Index {
	x := &Index{files: files, hits: map[Pattern]Set{}, repos: map[string]bool{}}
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
func (x *Index) Parts(list List) (parts []Set) {
	for _, p := range list {
		found := x.find(p)
		if !p.negated {
			parts = append(parts, slices.Clone(found))
			continue
		}
		for _, part := range parts {
			part.Subtract(found)
		}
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

// find returns the files that a pattern matches, with those in the folders that it matches.
func (x *Index) find(p Pattern) Set {
	found, known := x.hits[p]
	if known {
		return found
	}
	found = p.search(&x.fileColumn, false)
	covered := 0
	for d := range p.search(&x.dirColumn, true).All() {
		found.insertRange(max(covered, x.dirs[d].first), x.dirs[d].end)
		covered = max(covered, x.dirs[d].end)
	}
	for path := range x.repos {
		if p.matches(path, true) || p.mayReachInto(path) {
			found.Insert(sort.SearchStrings(x.files, path))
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

// mayReachInto errs on the side of selecting a submodule, since its files are not listed.
func (p Pattern) mayReachInto(submodule string) bool {
	prefix := p.literalPrefix()
	switch {
	case p.negated:
		return false
	case !p.anchored, strings.HasPrefix(prefix, submodule+"/"):
		return true
	}
	return prefix != p.glob && strings.HasPrefix(submodule, prefix)
}
