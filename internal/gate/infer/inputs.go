package infer

import (
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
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
	manifests    func() toolchain.ManifestIndex
	digests      map[selection]string
	divisions    map[division]map[string]string
	// entries is a stack of the folders that are being hashed.
	entries []byte
}

func newInputs(tree *snapshot.Tree, neutralPaths [][]string) *Inputs {
	in := &Inputs{tree: tree, neutralPaths: neutralPaths, digests: map[selection]string{}}
	in.index = sync.OnceValue(func() *pattern.Index { return pattern.NewIndex(tree.Paths(), tree.Submodules()) })
	in.manifests = sync.OnceValue(func() toolchain.ManifestIndex { return toolchain.IndexManifests(tree.Files) })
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

// Among picks the paths that are a job's inputs. They need not be in the tree.
// The files of otherPackages count too.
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

// declared digests the files that a job's definition names. It is "" if that names none.
func (in *Inputs) declared(job *config.Job) (sum string) {
	for _, list := range append(ownFiles(job), job.Inputs) {
		if len(list) > 0 {
			sum = digests.Of([]byte(sum + in.matching(list)))
		}
	}
	return sum
}

// byDefault digests the files that a job with no `inputs` is taken to read.
func (in *Inputs) byDefault(job *config.Job) string {
	if job.Packages != nil {
		return in.ofPackage(job)
	}
	files := pattern.FullSet(len(in.tree.Files))
	if !seesNeutralPaths(job) {
		files.Subtract(in.neutral())
	}
	return in.digest(files)
}

// Below digests the files in a folder, which is "." for the root.
func (in *Inputs) Below(dir string) string {
	if dir == "." {
		return in.digest(pattern.FullSet(len(in.tree.Files)))
	}
	return in.matching([]string{pattern.Literal(dir) + "/"})
}

func (in *Inputs) matching(patterns []string) string {
	var sums []byte
	for _, part := range in.index().Parts(pattern.Compile(patterns)) {
		sums = append(sums, in.digest(part)...)
	}
	return digests.Of(sums)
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
	sum := digests.Of(in.entries[start:])
	in.entries = in.entries[:start]
	if key.members != "" {
		in.digests[key] = sum
	}
	return sum
}
