package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree"
)

// preview merges without writing, and says what would follow.
func (q *queue) preview(ctx context.Context, branches []*branch) (c *candidate, summaries []string, err error) {
	err = worktree.WithoutWriting(q.trunk.project.Repo, func(view *git.Repo) (err error) {
		inView := q.builder
		inView.repo = view
		if c, err = inView.build(ctx, branches); err != nil {
			return err
		}
		for _, b := range c.postponed {
			q.report.Hints = append(q.report.Hints, b.Name+" conflicts with another branch of the batch, so it would be tried afterwards.")
		}
		if c.commit != q.trunk.tip {
			q.report.data.Carried = append(q.report.data.Carried, c.carried...)
			summaries, err = q.checker.preview(ctx, view, c.branches[0].from, c.commit)
			if err == nil {
				summaries = append(summaries, fmt.Sprintf("land %s on %s", c.names(), q.trunk.name()))
			}
		}
		return err
	})
	return c, summaries, err
}
