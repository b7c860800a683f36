package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/pattern"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/internal/text"
)

// SkipReason is why a scope gate is skipped.
const SkipReason = "nothing in its scope differs from the base"

// An Explanation is what a dry run says of one job.
type Explanation struct {
	Name   string       `json:"name"`
	Stage  config.Stage `json:"stage"`
	Action Action       `json:"action"`
	Reason string       `json:"reason"`
	// Changed has the parts of the key that differ from the job's last pass.
	Changed []string `json:"changed"`
	// Files has the inputs that differ, where that is known.
	Files []string  `json:"files"`
	Key   store.Key `json:"key,omitempty"`
}

// Explain says what would become of each job, and why.
func (p *Plan) Explain(ctx context.Context) []Explanation {
	history := store.ReadHistory(p.Survey.Project.Repo.Admin)
	changedSince := map[string][]string{}
	var all []Explanation
	for _, node := range p.Nodes {
		if node.Rider {
			continue
		}
		e := Explanation{Name: node.Job.Name, Stage: node.Job.Stage, Action: node.Action, Reason: node.Why, Key: node.Key}
		if last := history.Jobs[e.Name]; e.Reason == "" {
			if last.Parts != nil {
				e.Changed = changedParts(last.Parts, node.Parts)
			}
			if _, known := changedSince[last.Tree]; !known && slices.Contains(e.Changed, partInputs) {
				changedSince[last.Tree] = p.Survey.changedSince(ctx, history.Trees[last.Tree])
			}
			e.Files = p.Survey.readBy(node.Job, changedSince[last.Tree])
			e.Reason = describeMiss(last, e)
		}
		all = append(all, e)
	}
	for _, job := range p.Skipped {
		all = append(all, Explanation{Name: job.Name, Stage: job.Stage, Action: Skip, Reason: SkipReason})
	}
	for i := range all {
		all[i].Changed, all[i].Files = result.List(all[i].Changed), result.List(all[i].Files)
	}
	return all
}

func describeMiss(last store.Last, e Explanation) string {
	switch {
	case len(e.Changed) == 0 && last.Failed:
		return "it failed last time"
	case len(e.Changed) == 0:
		return "no pass is stored"
	}
	parts := slices.Clone(e.Changed)
	if at := slices.Index(parts, partInputs); at >= 0 && len(e.Files) > 0 {
		parts[at] += " (" + text.Names(e.Files) + ")"
	}
	return "changed: " + strings.Join(parts, ", ")
}

// Sketch describes the tree in little space, so that a later miss can name
// the files that changed. A tree with very many edits gets an empty sketch.
func (s *Survey) Sketch() (name string, sketch store.Tree) {
	const mostEdits = 200
	if len(s.Tree.Dirty) <= mostEdits {
		sketch = store.Tree{Commit: s.Tree.Head.Commit, Edits: map[string]string{}}
		for _, path := range s.Tree.Dirty {
			sketch.Edits[path] = s.digestFile(path)
		}
	}
	return digestf("%v", sketch), sketch
}

func (s *Survey) digestFile(path string) string {
	file, _ := s.Tree.Find(path)
	return digest(file.AppendTo(nil))
}

func (s *Survey) changedSince(ctx context.Context, then store.Tree) []string {
	if then.Commit == "" || s.Tree.Head.Commit == "" {
		return nil
	}
	// The old commit may be gone, and then the files just go unnamed.
	committed, _ := s.Project.Repo.Diff(ctx, then.Commit, s.Tree.Head.Commit)
	paths := slices.Concat(git.Paths(committed), s.Tree.Dirty)
	for path := range then.Edits {
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return then.Edits[path] == s.digestFile(path) })
}

// readBy picks the paths that are among a job's inputs.
func (s *Survey) readBy(job *config.Job, paths []string) []string {
	isNamed := matchesAny(append(ownFiles(job), job.Inputs))
	isNeutral := matchesAny(s.Config.Neutral)
	var read []string
	for _, path := range paths {
		byDefault := job.Inputs == nil && (seesNeutralPaths(job) || !isNeutral(path))
		if byDefault || isNamed(path) {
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
