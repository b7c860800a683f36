package audit

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project/config"
)

const recentCommits = 100

// A Suggestion is narrower inputs for a job that reads much less than its key covers.
type Suggestion struct {
	Inputs []string `json:"inputs"`
	// Line is those as the config has them.
	Line string `json:"line"`
	// Of the latest Commits, WouldReplay changed nothing in the job's key with all
	// suggestions taken, and Replayed nothing in its key as it is.
	Commits     int `json:"commits"`
	WouldReplay int `json:"would_replay"`
	Replayed    int `json:"replayed"`

	// dropped is the share of the files that the key would no longer cover.
	dropped float64
}

func (a *auditor) suggestAll(ctx context.Context) error {
	narrowed := map[*plan.Node]*config.Job{}
	groups := a.byDefinition()
	for _, steps := range groups {
		a.propose(steps, narrowed)
	}
	if len(narrowed) == 0 {
		return nil
	}
	var changes [][]string
	if head := a.tree.Head.Commit; head != "" {
		var err error
		if changes, err = a.snapshot.Project.Repo.RecentChanges(ctx, head, recentCommits); err != nil {
			return err
		}
	}
	now, then := a.countReplays(changes, nil), a.countReplays(changes, narrowed)
	for _, steps := range groups {
		isWorthIt := false
		for _, s := range steps {
			if proposed := s.report.Suggestion; proposed != nil {
				proposed.Commits, proposed.Replayed, proposed.WouldReplay = len(changes), now[s.Node], then[s.Node]
				// Inputs that somebody chose are only questioned if they are far off.
				isWorthIt = isWorthIt || proposed.dropped >= 0.5 || s.Job.Inputs == nil && (proposed.dropped >= 0.2 || proposed.WouldReplay > proposed.Replayed)
			}
		}
		for _, s := range steps {
			if !isWorthIt {
				s.report.Suggestion = nil
			}
		}
	}
	return nil
}

// propose works out inputs for the steps of one definition, if all was seen of all of them.
func (a *auditor) propose(steps []*step, narrowed map[*plan.Node]*config.Job) {
	isUnsure := func(s *step) bool {
		return len(s.unseen)+len(s.report.Findings) > 0 || s.Job.Cache.Never || s.Job.Files != nil
	}
	all := slices.DeleteFunc(slices.Clone(a.snapshot.Config.Jobs), func(job *config.Job) bool { return job.ID.Name != steps[0].Job.ID.Name })
	if len(steps) < len(all) || slices.ContainsFunc(steps, isUnsure) {
		return
	}
	var inputs []string
	for _, part := range a.divide(steps) {
		inputs = append(inputs, part.patterns()...)
	}
	proposed, paths := map[*plan.Node]*config.Job{}, a.tree.Paths()
	for _, s := range steps {
		job := s.Job.WithInputs(inputs)
		// What it reads of another package must still reach its key, through a job that it needs.
		left := a.uncovered([]*plan.Node{{Job: job}}, s.tracked)
		for _, dep := range s.keyed[1:] {
			left = a.uncovered([]*plan.Node{asNarrowed(dep, narrowed, proposed)}, left)
		}
		if len(left) > 0 || a.snapshot.Keys.Inputs.MatchNothing(job.Inputs) {
			return
		}
		proposed[s.Node] = job
	}
	for _, s := range steps {
		before, after := a.snapshot.Covered(s.Job, paths, s.OtherPackages), a.snapshot.Covered(proposed[s.Node], paths, nil)
		s.report.Suggestion = &Suggestion{Inputs: inputs, Line: line("inputs", inputs), dropped: 1 - float64(len(after))/float64(max(len(before), 1))}
		narrowed[s.Node] = proposed[s.Node]
	}
}

func asNarrowed(node *plan.Node, choices ...map[*plan.Node]*config.Job) *plan.Node {
	for _, narrowed := range choices {
		if job := narrowed[node]; job != nil {
			return &plan.Node{Job: job}
		}
	}
	return node
}

// countReplays counts, for each node, the commits that changed nothing in its key.
func (a *auditor) countReplays(changes [][]string, narrowed map[*plan.Node]*config.Job) map[*plan.Node]int {
	changed := slices.Compact(slices.Sorted(slices.Values(slices.Concat(changes...))))
	reruns, counts := map[*plan.Node]pattern.Set{}, map[*plan.Node]int{}
	for _, node := range a.plan.Nodes {
		own := asNarrowed(node, narrowed)
		covered := a.snapshot.Covered(own.Job, changed, own.OtherPackages)
		reruns[node] = pattern.NewSet(len(changes))
		for i, paths := range changes {
			if slices.ContainsFunc(paths, func(name string) bool { return name == config.FileName || has(covered, name) }) {
				reruns[node].Insert(i)
			}
		}
		for _, dep := range node.Deps {
			reruns[node].Add(reruns[dep])
		}
		counts[node] = len(changes) - len(slices.Collect(reruns[node].All()))
	}
	return counts
}
