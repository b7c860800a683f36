package landing

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/worktree/merging"
)

// preview merges each round without writing, and says what would follow if all pass.
func (q *queue) preview(ctx context.Context, branches []*branch) (c *candidate, summaries []string, err error) {
	rounds, err := q.inRounds(ctx, branches)
	if err != nil {
		return nil, nil, err
	}
	err = merging.WithoutWriting(q.trunk.project.Repo, func(view *git.Repo) (err error) {
		inView := q.builder
		inView.repo = view
		if c, err = inView.build(ctx, nil); err != nil {
			return err
		}
		for i, round := range rounds {
			before := c
			if c, err = inView.extend(ctx, *before, round); err != nil {
				return err
			}
			if c.commit == before.commit {
				continue
			}
			added := c.branches[len(before.branches):]
			names := text.Names(namesOf(added))
			if i != leavesTheGate && len(added) > 1 {
				summaries = append(summaries, "gate each of "+names+" alone, since they change the gate")
			}
			gating, err := q.checker.preview(ctx, view, added[0].from, git.Span{From: before.commit, To: c.commit})
			if err != nil {
				return err
			}
			summaries = append(append(summaries, gating...), fmt.Sprintf("land %s on %s", names, q.trunk.name()))
		}
		q.outcome.carried = append(q.outcome.carried, c.carried...)
		for _, b := range c.postponed {
			q.report.hint(b.Name + " conflicts with another branch of the batch, so it would be tried afterwards.")
		}
		return nil
	})
	return c, summaries, err
}
