package plan

import (
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/treestate"
)

// inputs digests the files that jobs read. Each distinct set of files is
// hashed once, however many jobs share it.
type inputs struct {
	tree    *treestate.Snapshot
	index   func() *pattern.Index
	neutral func() pattern.Set
	digests map[string]string
}

func (s *Survey) files() *inputs {
	if s.inputs != nil {
		return s.inputs
	}
	in := &inputs{tree: s.Tree, digests: map[string]string{}}
	in.index = sync.OnceValue(func() *pattern.Index { return pattern.NewIndex(s.Tree.Paths(), s.Tree.Submodules()) })
	in.neutral = sync.OnceValue(func() pattern.Set {
		neutral := pattern.NewSet(len(s.Tree.Files))
		if len(s.Config.Neutral) > 0 {
			// This index takes submodules as plain files: that a pattern might reach
			// into one does not make all of it neutral.
			exact := pattern.NewIndex(s.Tree.Paths(), nil)
			for _, paths := range s.Config.Neutral {
				neutral.Add(exact.Select(pattern.Compile(paths)))
			}
		}
		return neutral
	})
	s.inputs = in
	return in
}

func (s *Survey) selected(patterns []string) []treestate.File {
	var files []treestate.File
	for i := range s.files().index().Select(pattern.Compile(patterns)).All() {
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

// of digests a job's inputs, and reports whether it has any to go by.
func (in *inputs) of(job *config.Job) (sum string, found bool) {
	if job.Inputs != nil {
		return in.matching(job.Inputs)
	}
	files := pattern.FullSet(len(in.tree.Files))
	if !seesNeutralPaths(job) {
		files.Subtract(in.neutral())
	}
	return in.digest(files), true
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
	const flushAt = 32 << 10
	key := files.Key()
	if sum, known := in.digests[key]; known {
		return sum
	}
	hash := sha256.New()
	var pending []byte
	for i := range files.All() {
		if pending = in.tree.Files[i].AppendTo(pending); len(pending) > flushAt {
			hash.Write(pending)
			pending = pending[:0]
		}
	}
	hash.Write(pending)
	in.digests[key] = digest(hash.Sum(nil))
	return in.digests[key]
}
