package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/landing/review"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/status"
)

func reviewCommand() cli.Command {
	var withDiff bool
	return cli.Command{
		Verb: "review", Args: "[NAME]", MaxArgs: 1, CompleteArgs: project.WorktreeNames,
		Summary: "Show what a task would land, and what to look at",
		Description: "Show the commits and files of this worktree's task or the named one, its receipt, whether it merges, and the tasks that it carries. " +
			"Its flags are what a green gate does not vouch for: changed checks, loosened standards, changed rules, and the checkpoints that it trips.\n" +
			"It ends with the line that lands exactly this commit. It writes nothing.",
		Flags: []cli.Flag{cli.Bool(&withDiff, "diff", "Add the patch")},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			p, err := project.DiscoverAnyway(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			r, data, err := status.Review(ctx, p, strings.Join(call.Args, ""), withDiff)
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Reply{Result: r, Bare: true, Advises: true, Body: func(page *render.Page) { showReview(page, data) }}, nil
		},
	}
}

// showReview puts the flags last, where a long patch cannot push them out of sight.
func showReview(page *render.Page, data *status.Reviewed) {
	if data.Diff != "" {
		showPatch(page, data.Diff)
		page.Blank()
	}
	showBranch(page, &data.Row)
	if data.Merges && !data.Landed {
		fact(page, "merges", render.Normal.Of("cleanly"))
	}
	showReceipt(page, &data.Row)
	showCommits(page, data.Commits)
	showFiles(page, data)
	if failure := data.Failure; failure != nil && failure.Output != "" {
		heading(page, "What failed")
		for line := range strings.Lines(failure.Output) {
			page.Line(render.Dim.Of("  | "), plainLine(line, render.Normal))
		}
	}
	showFlags(page, data.Flags)
	page.Blank()
}

func heading(page *render.Page, words string) {
	page.Blank()
	page.Line(render.Bold.Of("%s", words))
}

func plainLine(line string, style render.Style) render.Span {
	return style.Of("%s", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
}

func showCommits(page *render.Page, commits []git.LogEntry) {
	const most = 50
	heading(page, text.Count(len(commits), "commit"))
	if hidden := len(commits) - most; hidden > 0 {
		page.Line(render.Dim.Of("  %d earlier ones, and", hidden))
		commits = commits[hidden:]
	}
	for _, commit := range commits {
		page.Line(render.Yellow.Of("  %s", commit.Commit.Short()), render.Normal.Of("  %s", commit.Subject), render.Dim.Of("  (%s)", commit.Author))
	}
}

// showFiles cuts no path short, and leaves none out.
func showFiles(page *render.Page, data *status.Reviewed) {
	heading(page, fmt.Sprintf("%s, +%d -%d", text.Count(len(data.Files), "file"), data.LinesAdded, data.LinesRemoved))
	for _, file := range data.Files {
		lines, path, style := fmt.Sprintf("+%d -%d", file.Added, file.Removed), file.Path, render.Dim
		if file.Binary {
			lines = "binary"
		}
		if file.From != "" {
			path = file.From + " → " + path
		}
		if file.Status == git.Deleted {
			style = render.Red
		}
		page.Line(style.Of("  %-9s", file.Status), render.Normal.Of("%-11s %s", lines, path))
	}
}

func showFlags(page *render.Page, flags []review.Flag) {
	heading(page, text.Count(len(flags), "flag"))
	for _, flag := range flags {
		if flag.Kind == review.Checkpoint {
			page.Line(render.Yellow.Of("  %s", flag.Name), render.Normal.Of("  %s", strings.Join(strings.Fields(flag.Question), " ")))
		} else {
			page.Line(render.Yellow.Of("  %s", flag.Message))
		}
		for _, place := range flag.Places {
			page.Line(render.Dim.Of("    %s  ", place), plainLine(place.Text, render.Normal))
		}
	}
}

func showPatch(page *render.Page, patch string) {
	if !page.IsTerminal() {
		page.Printf("%s", strings.TrimSuffix(patch, "\n")) // Its tabs stay tabs.
		return
	}
	styles := map[byte]render.Style{'+': render.Green, '-': render.Red, '@': render.Cyan, 'd': render.Bold}
	for line := range strings.Lines(patch) {
		page.Line(plainLine(line, styles[line[0]]))
	}
}
