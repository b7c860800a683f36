package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/status"
)

func statusCommand() cli.Command {
	var all bool
	return cli.Command{
		Verb: "status", Summary: "Show where things stand and what to do next",
		Description: "Show the branch, how it stands to the trunk, what it changes, whether its receipt is current, and any run under way. " +
			"In the main checkout, or with --all, show a row for each worktree, and the files that two of them both change.\n" +
			"It writes nothing, takes no lock and runs no project command.",
		Flags: []cli.Flag{cli.Bool(&all, "all", "Show every worktree")},
		Run: func(ctx context.Context, _ cli.Call) (cli.Reply, error) {
			p, err := project.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			r, data, err := status.Report(ctx, p, all)
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Reply{Result: r, Bare: true, Advises: true, Body: func(page *render.Page) { showStatus(page, data) }}, nil
		},
	}
}

var (
	receiptStyles = map[status.ReceiptStatus]render.Style{status.Current: render.Green, status.Stale: render.Yellow, status.Missing: render.Dim}
	stateStyles   = map[status.State]render.Style{
		status.Ready: render.Green, status.Passed: render.Green, status.Gating: render.Cyan, status.Idle: render.Dim,
		status.Gone: render.Red, status.Broken: render.Red,
	}
)

func showStatus(page *render.Page, data *status.Data) {
	if data.SetupUnfinished != nil {
		page.Line(render.Yellow.Of("%s", setupstate.Banner))
		page.Blank()
	}
	if !data.Task.Bare {
		showWorktree(page, &data.Row)
		page.Blank()
	}
	if len(data.Worktrees) > 1 || data.Task.Bare {
		showFleet(page, data)
		page.Blank()
	}
}

func showWorktree(page *render.Page, row *status.Row) {
	fact := func(label string, spans ...render.Span) {
		page.Line(append([]render.Span{render.Dim.Of("%-9s", label)}, spans...)...)
	}
	fact("branch", render.Bold.Of("%s", cmp.Or(row.Branch, "(detached)")), render.Normal.Of(" at %s", cmp.Or(row.Head.Short(), "no commit yet")))
	if row.Branch != row.Trunk.Name || row.Trunk.Behind > 0 {
		fact("trunk", render.Normal.Of("%s: %d ahead, %d behind", row.Trunk.Name, row.Trunk.Ahead, row.Trunk.Behind))
	}
	if len(row.ChangedPaths) > len(row.Uncommitted) {
		fact("changes", render.Normal.Of("%s", text.Names(row.ChangedPaths)))
	}
	if row.Clean {
		fact("tree", render.Normal.Of("clean"))
	} else {
		fact("tree", render.Yellow.Of("uncommitted"), render.Normal.Of(": %s", text.Names(row.Uncommitted)))
	}
	detail := ""
	if row.Receipt.Status == status.Current {
		detail = ", from " + text.Duration(max(time.Since(row.Receipt.At), time.Second)) + " ago"
	} else if row.Receipt.Reason != "" {
		detail = ": " + row.Receipt.Reason
	}
	fact("receipt", receiptStyles[row.Receipt.Status].Of("%s", row.Receipt.Status), render.Normal.Of("%s", detail))
	if run := row.Running; run != nil {
		fact("running", render.Cyan.Of("git discern %s", run.Verb), render.Normal.Of(", for %s (pid %d)", text.Duration(run.Elapsed.Duration()), run.PID))
	}
}

func showFleet(page *render.Page, data *status.Data) {
	const mostOverlaps = 10
	var cells [][]render.Span
	sharers := map[string][]string{}
	var shared []string
	for _, row := range data.Worktrees {
		name, state := render.Normal.Of("  %s", row.Name), row.State()
		if row.Path == data.Path {
			name = render.Bold.Of("* %s", row.Name)
		}
		cells = append(cells, []render.Span{
			name, render.Normal.Of("%s", cmp.Or(row.Branch, "(detached)")), render.Normal.Of("+%d -%d", row.Trunk.Ahead, row.Trunk.Behind),
			render.Normal.Of("%d", len(row.ChangedPaths)), receiptStyles[row.Receipt.Status].Of("%s", row.Receipt.Status),
			cmp.Or(stateStyles[state], render.Yellow).Of("%s", state),
		})
		for _, overlap := range row.Overlaps {
			if sharers[overlap.Path] == nil {
				sharers[overlap.Path], shared = append([]string{row.Name}, overlap.With...), append(shared, overlap.Path)
			}
		}
	}
	page.Table([]string{"  WORKTREE", "BRANCH", "COMMITS", "FILES", "RECEIPT", "STATE"}, cells)
	if len(shared) == 0 {
		return
	}
	slices.Sort(shared)
	cells = nil
	for _, path := range shared[:min(len(shared), mostOverlaps)] {
		cells = append(cells, []render.Span{{Text: "  " + path}, {Text: strings.Join(sharers[path], ", ")}})
	}
	if more := len(shared) - mostOverlaps; more > 0 {
		cells = append(cells, []render.Span{{Text: fmt.Sprintf("  and %d more", more), Style: render.Dim}})
	}
	page.Blank()
	page.Table([]string{"  SHARED FILE", "CHANGED BY"}, cells)
}
