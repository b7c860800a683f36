package plan

import (
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/treestate"
)

// inputs digests the files that jobs read. What several jobs select alike
// in a folder is hashed once.
type inputs struct {
	tree    *treestate.Snapshot
	index   func() *pattern.Index
	exact   func() *pattern.Index
	neutral func() pattern.Set
	digests map[selection]string
	// entries is a stack of the folders that are being hashed.
	entries []byte
}

func (s *Survey) files() *inputs {
	if s.inputs != nil {
		return s.inputs
	}
	in := &inputs{tree: s.Tree, digests: map[selection]string{}}
	in.index = sync.OnceValue(func() *pattern.Index { return pattern.NewIndex(s.Tree.Paths(), s.Tree.Submodules()) })
	// This one takes submodules as plain files: that a pattern might reach into
	// one does not make all of it neutral, nor make it a file to count.
	in.exact = in.index
	if len(s.Tree.Submodules()) > 0 {
		in.exact = sync.OnceValue(func() *pattern.Index { return pattern.NewIndex(s.Tree.Paths(), nil) })
	}
	in.neutral = sync.OnceValue(func() pattern.Set {
		neutral := pattern.NewSet(len(s.Tree.Files))
		for _, paths := range s.Config.Neutral {
			neutral.Add(in.exact().Select(pattern.Compile(paths)))
		}
		return neutral
	})
	s.inputs = in
	return in
}

func (s *Survey) selected(patterns []string) []treestate.File {
	var files []treestate.File
	for i := range s.files().exact().Select(pattern.Compile(patterns)).All() {
		files = append(files, s.Tree.Files[i])
	}
	return files
}

func (s *Survey) selectsNothing(patterns []string) bool {
	return s.files().index().Select(pattern.Compile(patterns)).IsEmpty()
}

func seesNeutralPaths(job *config.Job) bool {
	return job.Stage == config.Fix || job.Stage == config.Check || job.Kind == config.ScopeGate
}

// ownFiles are the pattern lists that count as a job's inputs whatever `inputs`
// says: a scope's paths, and what the job writes or measures. Otherwise a
// generated file that was edited by hand would pass from the store.
func ownFiles(job *config.Job) [][]string {
	lists := [][]string{job.Paths, job.Artifacts}
	if job.Standard != nil && job.Standard.Artifact != "" {
		lists = append(lists, []string{pattern.Literal(path.Clean(job.Standard.Artifact))})
	}
	return slices.DeleteFunc(lists, func(list []string) bool { return len(list) == 0 })
}

// of digests a job's inputs, and reports whether it has any to go by.
func (in *inputs) of(job *config.Job) (sum string, found bool) {
	if job.Inputs != nil {
		sum, found = in.matching(job.Inputs)
	} else {
		files := pattern.FullSet(len(in.tree.Files))
		if !seesNeutralPaths(job) {
			files.Subtract(in.neutral())
		}
		sum, found = in.digest(files), true
	}
	for _, list := range ownFiles(job) {
		own, _ := in.matching(list)
		sum = digest([]byte(sum + own))
	}
	return sum, found
}

func (in *inputs) matching(patterns []string) (sum string, found bool) {
	parts := in.index().Parts(pattern.Compile(patterns))
	var sums []byte
	for _, part := range parts {
		sums = append(sums, in.digest(part)...)
	}
	return digest(sums), slices.ContainsFunc(parts, func(part pattern.Set) bool { return !part.IsEmpty() })
}

func (in *inputs) digest(files pattern.Set) string {
	return in.digestFolder(files, "", 0, len(in.tree.Files))
}

// A selection is some of the files below a folder.
type selection struct{ folder, members string }

// digestFolder hashes the selected files below a folder, which lie from first
// up to end. As in a Git tree, each subfolder counts by its own digest.
func (in *inputs) digestFolder(files pattern.Set, folder string, first, end int) string {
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
	sum := digest(in.entries[start:])
	in.entries = in.entries[:start]
	if key.members != "" {
		in.digests[key] = sum
	}
	return sum
}
