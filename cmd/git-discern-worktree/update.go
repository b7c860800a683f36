package main

import (
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
)

type updateData struct {
	*worktree.Updated
	*planned
}

func update() cli.Command {
	c := &change{verb: "update", open: project.Discover}
	return cli.Command{
		Verb: c.verb, Summary: "Merge the trunk into this branch",
		Description: "Merge the trunk in, name the files that both sides changed, and ready the worktree again. " +
			"A conflict is left as Git leaves it. Nothing is fetched or stashed.",
		Flags: []cli.Flag{cli.DryRun(&c.DryRun)},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			return c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) error {
				updated, err := m.Update(ctx, p)
				if updated == nil {
					return err
				}
				m.Result.Data, m.Result.Message = updateData{updated, &c.planned}, "Already up to date with "+updated.Trunk+"."
				if updated.Merged > 0 {
					m.Result.Message = fmt.Sprintf("Merged %s from %s.", text.Count(updated.Merged, "commit"), updated.Trunk)
					m.Result.NextAction = "Run the gate: git discern done"
				}
				if len(updated.BothChanged) > 0 {
					m.Result.Hints = append(m.Result.Hints, "Both sides changed "+text.Names(updated.BothChanged)+", so read them again.")
				}
				if c.DryRun && len(updated.Conflicts) > 0 {
					m.Result.Hints = append(m.Result.Hints, "The merge would conflict in "+text.Names(updated.Conflicts)+".")
				}
				return err
			})
		},
	}
}
