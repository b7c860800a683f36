package key

import (
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// Inputs selects and digests the files that jobs read. What several jobs
// select alike in a folder is hashed once.
type Inputs struct {
	tree *snapshot.Tree
	// index selects a submodule by any pattern that could reach into it. exact
	// takes it as a plain file, since such a pattern makes not all of it neutral.
	index, exact func() *pattern.Index
	neutralPaths [][]string
	neutral      func() pattern.Set
	digests      map[selection]string
	divisions    map[division]map[string]string
	// entries is a stack of the folders that are being hashed.
	entries []byte
}

func newInputs(tree *snapshot.Tree, neutralPaths [][]string) *Inputs {
	in := &Inputs{tree: tree, neutralPaths: neutralPaths, digests: map[selection]string{}}
	in.index = sync.OnceValue(func() *pattern.Index { return pattern.NewIndex(tree.Paths(), tree.Submodules()) })
	in.exact = sync.OnceValue(func() *pattern.Index {
		if len(tree.Submodules()) == 0 {
			return in.index()
		}
		return pattern.NewIndex(tree.Paths(), nil)
	})
	in.neutral = sync.OnceValue(func() pattern.Set {
		neutral := pattern.NewSet(len(tree.Files))
		for _, paths := range neutralPaths {
			neutral.Add(in.exact().Select(pattern.Compile(paths)))
		}
		return neutral
	})
	return in
}

// Select returns the files that the patterns match.
func (in *Inputs) Select(patterns []string) (files []snapshot.File) {
	for i := range in.exact().Select(pattern.Compile(patterns)).All() {
		files = append(files, in.tree.Files[i])
	}
	return files
}

// MatchNothing reports whether the patterns select no file.
func (in *Inputs) MatchNothing(patterns []string) bool {
	return in.index().Select(pattern.Compile(patterns)).IsEmpty()
}

// Overruled lists the files that a "!" pattern names, and that stay selected.
func (in *Inputs) Overruled(patterns []string) (paths []string) {
	for i := range in.exact().Overruled(pattern.Compile(patterns)).All() {
		paths = append(paths, in.tree.Files[i].Path)
	}
	return paths
}

// Among picks the paths that are a job's inputs. They need not be in the tree.
// otherPackages are those that AddPackages was given.
func (in *Inputs) Among(job *config.Job, paths []string, otherPackages ...string) (read []string) {
	isNamed, isNeutral := matchesAny(append(ownFiles(job), job.Inputs)), matchesAny(in.neutralPaths)
	for _, path := range paths {
		isUnnamed := isOfPackages(job, otherPackages, path) && (seesNeutralPaths(job) || !isNeutral(path))
		if isUnnamed || isNamed(path) {
			read = append(read, path)
		}
	}
	return read
}

func matchesAny(lists [][]string) func(path string) bool {
	compiled := make([]pattern.List, len(lists))
	for i, list := range lists {
		compiled[i] = pattern.Compile(list)
	}
	return func(path string) bool {
		return slices.ContainsFunc(compiled, func(list pattern.List) bool { return list.Matches(path) })
	}
}

func seesNeutralPaths(job *config.Job) bool {
	return job.Stage == config.Fix || job.Stage == config.Check || job.Kind == config.ScopeGate
}

// ownFiles are the pattern lists that count as a job's inputs whatever `inputs`
// says: a scope's paths, and what the job writes or measures. Otherwise a
// generated file that was edited by hand would pass from the store.
func ownFiles(job *config.Job) [][]string {
	lists := [][]string{job.Paths, job.Artifacts}
	if !job.PerFile {
		lists = append(lists, job.Files) // It may read those that it is not handed.
	}
	if job.Standard != nil && job.Standard.Artifact != "" {
		lists = append(lists, []string{pattern.Literal(path.Clean(job.Standard.Artifact))})
	}
	return slices.DeleteFunc(lists, func(list []string) bool { return len(list) == 0 })
}

// of digests a job's inputs, and reports whether it has any to go by.
func (in *Inputs) of(job *config.Job) (sum string, found bool) {
	switch {
	case job.Inputs != nil:
		sum, found = in.matching(job.Inputs)
	case job.Packages != nil:
		sum, found = in.ofPackage(job), true
	default:
		files := pattern.FullSet(len(in.tree.Files))
		if !seesNeutralPaths(job) {
			files.Subtract(in.neutral())
		}
		sum, found = in.digest(files), true
	}
	for _, list := range ownFiles(job) {
		own, _ := in.matching(list)
		sum = Digest([]byte(sum + own))
	}
	return sum, found
}

func (in *Inputs) matching(patterns []string) (sum string, found bool) {
	parts := in.index().Parts(pattern.Compile(patterns))
	var sums []byte
	for _, part := range parts {
		sums = append(sums, in.digest(part)...)
	}
	return Digest(sums), slices.ContainsFunc(parts, func(part pattern.Set) bool { return !part.IsEmpty() })
}

func (in *Inputs) digest(files pattern.Set) string {
	return in.digestFolder(files, "", 0, len(in.tree.Files))
}

// A selection is some of the files below a folder.
type selection struct{ folder, members string }

// digestFolder hashes the selected files below a folder, which lie from first
// up to end. As in a Git tree, each subfolder counts by its own digest.
func (in *Inputs) digestFolder(files pattern.Set, folder string, first, end int) string {
	const worthRemembering = 32
	var key selection
	if end-first >= worthRemembering {
		key = selection{folder, files.Key(first, end)}
		if sum, known := in.digests[key]; known {
			return sum
		}
	}
	all, start := in.tree.Files, len(in.entries)
	for i := files.Next(first, end); i < end; i = files.Next(i, end) {
		slash := strings.IndexByte(all[i].Path[len(folder):], '/')
		if slash < 0 {
			in.entries = all[i].AppendTo(in.entries)
			i++
			continue
		}
		sub := all[i].Path[:len(folder)+slash+1]
		from := first + sort.Search(i-first, func(n int) bool { return all[first+n].Path >= sub })
		i += sort.Search(end-i, func(n int) bool { return !strings.HasPrefix(all[i+n].Path, sub) })
		sum := in.digestFolder(files, sub, from, i)
		// No path begins with a slash, so this cannot be taken for a file.
		in.entries = append(append(in.entries, '/'), sum...)
	}
	sum := Digest(in.entries[start:])
	in.entries = in.entries[:start]
	if key.members != "" {
		in.digests[key] = sum
	}
	return sum
}
