package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/internal/worktree"
)

// rehearse is the dry run: it merges without writing, and says what would follow.
func (l *lander) rehearse(ctx context.Context, branches []*branch) error {
	return worktree.Rehearse(l.project.Repo, func(view *git.Repo) error {
		c, err := l.build(ctx, view, branches)
		if err != nil || len(c.branches) == 0 {
			return err
		}
		if c.commit != l.tip {
			if err := l.rehearseGate(ctx, view, c); err != nil {
				return err
			}
		}
		for _, b := range c.postponed {
			l.Hints = append(l.Hints, b.Name+" conflicts with another branch of the batch, so it would be tried afterwards.")
		}
		if !l.Keep {
			l.data.Effects = append(l.data.Effects, "remove the worktree, resources and branch of "+c.names()+", unless something would be lost")
		}
		return nil
	})
}

func (l *lander) rehearseGate(ctx context.Context, view *git.Repo, c *candidate) error {
	if _, err := l.inspectCheckouts(ctx, view, &move{Old: l.tip, New: c.commit}, false); err != nil {
		return err
	}
	from, err := project.Load(ctx, c.branches[0].from.Repo.Sharing(view))
	if from == nil {
		return err
	}
	report, _, err := gate.Recall(ctx, l.x, from, c.commit, l.gateRequest())
	if err != nil {
		return err
	}
	var toRun []string
	for _, job := range report.Data.Plan {
		if job.Action == plan.Run {
			toRun = append(toRun, job.Name)
		}
	}
	if len(toRun) > 0 {
		l.data.Effects = append(l.data.Effects, "run "+text.Names(toRun)+" in a scratch worktree")
	}
	l.data.Effects = append(l.data.Effects, fmt.Sprintf("land %s on %s", c.names(), l.data.Trunk))
	return nil
}
