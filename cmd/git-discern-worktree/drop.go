package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
)

type dropData struct {
	*worktree.Dropped
	*planned
}

func drop() cli.Command {
	c := &change{verb: "worktree drop", open: project.DiscoverAnyway}
	var force, landed bool
	return cli.Command{
		Verb: c.verb, Args: "[NAME]", MaxArgs: 1, CompleteArgs: project.WorktreeNames,
		Summary: "Remove a worktree, its resources and its branch",
		Description: "Remove the named worktree, or this one. What exists only there is first saved for 30 days: " +
			"commits under refs/discern/dropped/, and ignored files in a private folder. " +
			"Work that is uncommitted or has not landed is refused; with --force it is saved too, and for good. " +
			"What a job or an install made goes with the worktree.",
		Flags: []cli.Flag{
			cli.Bool(&force, "force", "Save unlanded work under a ref, and drop it all the same"),
			cli.Bool(&landed, "landed", "Drop every task whose commits have landed"),
			cli.DryRun(&c.DryRun),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if landed && (force || len(call.Args) > 0) {
				return cli.Reply{}, cli.UsageError(c.verb, "--landed takes no name, and no --force")
			} else if landed {
				return c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) error { return dropLanded(ctx, c, m, p) })
			}
			return c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) error {
				dropped, err := m.Drop(ctx, p, firstArg(call), force)
				if err != nil {
					return err
				}
				m.Result.Data, m.Result.Message = dropData{dropped, &c.planned}, "Dropped "+dropped.Path+"."
				if dropped.Path == p.Repo.Root {
					m.Result.NextAction = "This folder is gone: cd " + text.ShellQuote(dropped.Home)
				}
				return nil
			})
		},
	}
}

type dropLandedData struct {
	*worktree.DroppedLanded
	*planned
}

func dropLanded(ctx context.Context, c *change, m *worktree.Manager, p *project.Project) error {
	data, err := m.DropLanded(ctx, p)
	if data == nil {
		return err
	}
	var lines []string
	for _, dropped := range data.Dropped {
		if lines = append(lines, "Dropped "+dropped.Path+"."); dropped.Path == p.Repo.Root {
			m.Result.NextAction = "This folder is gone: cd " + text.ShellQuote(dropped.Home)
		}
	}
	for _, kept := range data.Kept {
		lines = append(lines, kept.Branch+" has landed, but is kept: "+kept.Reason+".")
	}
	m.Result.Data = dropLandedData{data, &c.planned}
	m.Result.Message = cmp.Or(strings.Join(lines, "\n"), "No task has landed. After a pull request is merged, fetch first.")
	return err
}

func prune() cli.Command {
	c := &change{verb: "worktree prune", open: project.DiscoverAnyway}
	return cli.Command{
		Verb: c.verb, Summary: "Clean up after vanished worktrees and killed runs",
		Description: "Destroy the resources of worktrees whose folder is gone, and make Git forget those worktrees. " +
			"Remove scratch worktrees that a killed run left. Delete what was saved for 30 days, once they are up. " +
			"Locked and moved worktrees, live runs and unlanded branches are spared.",
		Flags: []cli.Flag{cli.DryRun(&c.DryRun)},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			return c.serve(ctx, call, func(m *worktree.Manager, p *project.Project) error {
				err := m.Prune(ctx, p)
				m.Result.Data, m.Result.Message = &c.planned, "Nothing to prune."
				if len(m.Effects) > 0 {
					m.Result.Message = "Pruned:\n" + strings.Join(m.Effects, "\n")
				}
				return err
			})
		},
	}
}
