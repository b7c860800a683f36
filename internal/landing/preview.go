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
			summaries, err = l.previewGate(ctx, view, c)
		}
		return err
	})
	return c, summaries, err
}

func (l *lander) previewGate(ctx context.Context, view *git.Repo, c *candidate) (summaries []string, err error) {
	if _, err := l.inspectCheckouts(ctx, view, &move{Old: l.tip, New: c.commit}, false); err != nil {
		return nil, err
	}
	from, err := project.Load(ctx, c.branches[0].from.Repo.Sharing(view))
	if from == nil {
		return nil, err
	}
	report, _, err := l.gate.Replay(ctx, from, c.commit, l.gateRequest())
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
	return append(summaries, fmt.Sprintf("land %s on %s", c.names(), l.data.Trunk)), nil
}
