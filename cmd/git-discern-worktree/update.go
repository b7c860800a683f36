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
	var request worktree.UpdateRequest
	return cli.Command{
		Verb: c.verb, Summary: "Bring the trunk, or the parent task, into this branch",
		Description: "Merge the trunk in, name the files that both sides changed, and set the worktree up again. " +
			"A task that was started from another takes that one in instead, until it has landed. Of two pinned limits, the tighter stays. " +
			"Commits that the parent has taken back, or that were dropped with it, are taken out. " +
			"A conflict is left as Git leaves it. Nothing is fetched or stashed.",
		Flags: []cli.Flag{
			cli.Bool(&request.Rebase, "rebase", "Replay the task's own commits on top, and make no merge"),
			cli.Bool(&request.Adopt, "adopt", "Keep the commits that another branch has left, as this task's own"),
			cli.DryRun(&c.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			return c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) error {
				updated, err := m.Update(ctx, p, request)
				if updated == nil {
					return err
				}
				m.Result.Data, m.Result.Message = updateData{updated, &c.planned}, "Already up to date with "+updated.From+"."
				switch {
				case updated.Rebased:
					m.Result.Message, m.Result.NextAction = "Rebased onto "+updated.From+".", "Run the gate: git discern done"
				case updated.Merged > 0:
					m.Result.Message = fmt.Sprintf("Merged %s from %s.", text.Count(updated.Merged, "commit"), updated.From)
					m.Result.NextAction = "Run the gate: git discern done"
				case len(updated.LeftOut) > 0:
					m.Result.Message = "Took out " + text.Count(len(updated.LeftOut), "commit") + "."
					m.Result.NextAction = "Run the gate: git discern done"
				}
				if len(updated.Adopted) > 0 {
					m.Result.Message += " The task has adopted " + text.Count(len(updated.Adopted), "commit") + "."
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
