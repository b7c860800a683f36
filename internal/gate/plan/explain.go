package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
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
	Files []string `json:"files"`
	Key   key.Key  `json:"key,omitempty"`
}

// Explain says what would become of each job, and why.
func (p *Plan) Explain(ctx context.Context, history cache.History) []Explanation {
	changedSince := map[string][]string{}
	var all []Explanation
	for _, node := range p.Nodes {
		if node.MeasureOnly {
			continue
		}
		e := Explanation{Name: node.Job.Name(), Stage: node.Job.Stage, Action: node.Action, Reason: node.Why, Key: node.Key}
		if last := history.Jobs[e.Name]; e.Reason == "" {
			if last.Parts != nil {
				e.Changed = last.Parts.Changed(node.Parts)
			}
			if _, known := changedSince[last.Tree]; !known && slices.Contains(e.Changed, key.PartInputs) {
				changedSince[last.Tree] = p.Snapshot.changedSince(ctx, history.Trees[last.Tree])
			}
			e.Files = p.Snapshot.inputsAmong(node.Job, changedSince[last.Tree], node.OtherPackages)
			e.Reason = describeMiss(last, e)
		}
		all = append(all, e)
	}
	for _, job := range p.Skipped {
		all = append(all, Explanation{Name: job.Name(), Stage: job.Stage, Action: Skip, Reason: SkipReason})
	}
	for i := range all {
		all[i].Changed, all[i].Files = result.List(all[i].Changed), result.List(all[i].Files)
	}
	return all
}

// inputsAmong picks the paths that count as a job's inputs, declared or implied.
func (s *Snapshot) inputsAmong(job *config.Job, paths, otherPackages []string) []string {
	if len(paths) == 0 {
		return nil
	}
	declared, implied := s.Keys.Inputs.Among(job, paths, otherPackages...), s.Keys.Implied(job)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, isDeclared := slices.BinarySearch(declared, path)
		return !isDeclared && !slices.Contains(implied, path)
	})
}

func describeMiss(last cache.Last, e Explanation) string {
	switch {
	case len(e.Changed) == 0 && last.Failed:
		return "it failed last time"
	case len(e.Changed) == 0:
		return "no pass is stored"
	}
	parts := slices.Clone(e.Changed)
	if at := slices.Index(parts, key.PartInputs); at >= 0 && len(e.Files) > 0 {
		parts[at] += " (" + text.Names(e.Files) + ")"
	}
	return "changed: " + strings.Join(parts, ", ")
}

// Summary describes the tree in little space, so that a later miss can name
// the files that changed. A tree with very many edits gets an empty summary.
func (s *Snapshot) Summary() (name string, summary cache.Tree) {
	const mostEdits = 200
	if len(s.Tree.Dirty) <= mostEdits {
		summary = cache.Tree{Commit: s.Tree.Head.Commit, Edits: map[string]string{}}
		for _, path := range s.Tree.Dirty {
			summary.Edits[path] = s.digestFile(path)
		}
	}
	return key.Digest(fmt.Append(nil, summary)), summary
}

func (s *Snapshot) digestFile(path string) string {
	file, _ := s.Tree.Find(path)
	return key.Digest(file.AppendTo(nil))
}

func (s *Snapshot) changedSince(ctx context.Context, then cache.Tree) []string {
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
