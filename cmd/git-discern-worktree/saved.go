package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/worktree"
)

type savedData struct {
	Saved []worktree.Saved `json:"saved"`
}

func saved() cli.Command {
	return cli.Command{
		Verb: "worktree saved", Summary: "List what removed worktrees have left",
		Description: "List the ignored files and the commits that were saved when a worktree was removed, " +
			"with their sizes, when they expire, and how to get them back.",
		Run: func(ctx context.Context, _ cli.Call) (reply cli.Reply, err error) {
			p, err := project.DiscoverAnyway(ctx)
			if err != nil {
				return reply, err
			}
			var manager worktree.Manager
			all, err := manager.ListSaved(ctx, p.Repo)
			reply.Result = manager.Result
			reply.Data, reply.Message = savedData{all}, "Nothing is saved."
			if len(all) > 0 {
				reply.Message = "Saved: " + text.Count(len(all), "item") + "."
				reply.Body = func(page *render.Page) { showSaved(page, all) }
			}
			return reply, err
		},
	}
}

func showSaved(page *render.Page, all []worktree.Saved) {
	for _, each := range all {
		facts := "kept until you delete it"
		if !each.Expires.IsZero() {
			facts = "expires " + each.Expires.Local().Format(time.DateOnly)
		}
		if each.Path != "" {
			facts = fmt.Sprintf("%s, %s", size(each.Bytes), facts)
		}
		page.Line(render.Bold.Of("%s", cmp.Or(each.Path, each.Ref)), render.Dim.Of("  %s", facts))
		page.Line(render.Normal.Of("  %s", each.Holds))
		page.Line(render.Dim.Of("  %s", each.HowToRestore()))
		page.Blank()
	}
}

func size(bytes int64) string {
	switch {
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e3:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return text.Count(int(bytes), "byte")
}
