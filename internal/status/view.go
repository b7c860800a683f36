package status

import (
	"context"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// A view is some worktrees as they stood at one moment, under the trunk's rules.
type view struct {
	fleet *tasks.Fleet
	rules *review.Rules
	rows  []*Row
	// underway are the branches of a landing that is at work, or was cut short.
	underway    []string
	wasCutShort bool
	// trunkProblem is why nothing can land on the local trunk, if that is so.
	trunkProblem error
	// flagsProblem is why the flags are not known.
	flagsProblem error
}

// newView inspects the worktrees, and gives each row its state and its advice.
func newView(ctx context.Context, fleet *tasks.Fleet, worktrees []git.Worktree) (v *view, err error) {
	v = &view{fleet: fleet}
	if v.rules, err = review.RulesAt(ctx, fleet.Project, fleet.Trunk.Tip); err != nil {
		return nil, err
	}
	v.underway, v.wasCutShort = landing.Underway(fleet.Project.Repo.Admin)
	if fleet.Trunk.Tip != "" && !v.byPullRequest() {
		v.trunkProblem = landing.CheckTrunk(ctx, fleet)
	}
	read := commitFacts{ofOneTask: len(worktrees) == 1}
	inspected, err := fleet.TasksAnd(ctx, worktrees, func(works []*tasks.Work) error { return read.fill(ctx, v, works) })
	if err != nil {
		return nil, err
	}
	for _, task := range inspected {
		r := v.newRow(ctx, task)
		read.addTo(r)
		r.Situation, r.Why = v.judge(ctx, r)
		v.rows = append(v.rows, r)
	}
	findOverlaps(v.rows)
	for _, r := range v.rows {
		r.NextAction = v.advise(ctx, r)
	}
	return v, nil
}

// commitFacts are what is read from the tasks' commits, for all of them at once.
type commitFacts struct {
	// ofOneTask says that there is time to merge it whatever it changes.
	ofOneTask bool

	tips     map[git.ID]git.LogEntry
	files    map[*tasks.Work][]git.FileChange
	findings map[*tasks.Work]review.Findings
}

func (f *commitFacts) fill(ctx context.Context, v *view, works []*tasks.Work) error {
	repo := v.fleet.Project.Repo
	var commits []git.ID
	for _, w := range works {
		commits = append(commits, w.Commit)
	}
	unlanded := slices.DeleteFunc(slices.Clone(works), func(w *tasks.Work) bool { return w.Landed || w.All.IsEmpty() })
	return parallel.All(
		func() error {
			tips, err := repo.Describe(ctx, slices.DeleteFunc(commits, git.ID.IsZero))
			f.tips = map[git.ID]git.LogEntry{}
			for _, tip := range tips {
				f.tips[tip.Commit] = tip
			}
			return err
		},
		// A partial clone that is offline may lack the files that these two read.
		func() error {
			inspect := v.rules.InspectFleet
			if f.ofOneTask {
				inspect = v.rules.InspectMerged
			}
			f.findings, v.flagsProblem = inspect(ctx, unlanded)
			return ctx.Err()
		},
		func() error {
			spans := make([]git.Span, len(unlanded))
			for i, w := range unlanded {
				spans[i] = w.Own.Span()
			}
			changes, _ := repo.FileChanges(ctx, spans)
			f.files = map[*tasks.Work][]git.FileChange{}
			for i, files := range changes {
				f.files[unlanded[i]] = files
			}
			return ctx.Err()
		},
	)
}

func (f *commitFacts) addTo(r *Row) {
	if tip, found := f.tips[r.Head]; found {
		r.Subject, r.CommittedAt, r.Age = tip.Subject, tip.At, result.MillisOf(max(time.Since(tip.At), 0))
	}
	r.Flags = result.List(f.findings[r.Task.Work].All)
	for _, file := range f.files[r.Task.Work] {
		r.LinesAdded, r.LinesRemoved = r.LinesAdded+file.Added, r.LinesRemoved+file.Removed
	}
	r.ownPaths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Uncommitted, git.PathsOf(f.files[r.Task.Work])))))
}

// in lists the rows that are in one of the situations.
func (v *view) in(situations ...Situation) []*Row {
	return slices.DeleteFunc(slices.Clone(v.rows), func(r *Row) bool { return !slices.Contains(situations, r.Situation) })
}

func namesOf(rows []*Row) []string {
	names := make([]string, len(rows))
	for i, r := range rows {
		names[i] = r.Name
	}
	return names
}
