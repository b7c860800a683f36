package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
)

// previewLanding merges without writing, and says what would follow.
func (l *lander) previewLanding(ctx context.Context, branches []*branch) (c *candidate, summaries []string, err error) {
	err = worktree.WithoutWriting(l.project.Repo, func(view *git.Repo) (err error) {
		if c, err = l.build(ctx, view, branches); err != nil {
			return err
		}
		for _, b := range c.postponed {
			l.Hints = append(l.Hints, b.Name+" conflicts with another branch of the batch, so it would be tried afterwards.")
		}
		if c.commit != l.tip {
			l.data.Carried = append(l.data.Carried, c.carried...)
			summaries, err = l.previewGate(ctx, view, c.branches[0].from, c.commit)
			if err == nil {
				summaries = append(summaries, fmt.Sprintf("land %s on %s", c.names(), l.data.Trunk))
			}
		}
		return err
	})
	return c, summaries, err
}

// previewGate says what would have to run for the trunk to move to a commit of view.
func (l *lander) previewGate(ctx context.Context, view *git.Repo, from *project.Project, commit git.ID) (summaries []string, err error) {
	if _, err := l.inspectCheckouts(ctx, view, &move{Old: l.tip, New: commit}, false); err != nil {
		return nil, err
	}
	from, err = project.Load(ctx, from.Repo.Sharing(view))
	if from == nil {
		return nil, err
	}
	report, _, err := l.gate.Replay(ctx, from, commit, l.gateRequest())
	if err != nil {
		return nil, err
	}
	var toRun []string
	for _, job := range report.Data.Plan {
		if job.Action == plan.Run {
			toRun = append(toRun, job.Name)
		}
	}
	if len(toRun) > 0 {
		summaries = append(summaries, "run "+text.Names(toRun)+" in a scratch worktree")
	}
	return summaries, nil
}
