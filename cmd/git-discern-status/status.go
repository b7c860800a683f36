package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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
	var request status.Request
	var watch bool
	return cli.Command{
		Verb: "status", Args: "[NAME]", MaxArgs: 1, CompleteArgs: project.WorktreeNames,
		Summary: "Show where things stand and what to do next",
		Description: "Show this worktree or the named task: its state, how it stands to the trunk, what it changes, its flags, " +
			"whether its receipt is current, and any run under way. " +
			"In the main checkout, or with --all, show a row for each worktree with who must act on it, and the files that two of them both change.\n" +
			"It writes nothing, takes no lock and runs no project command.",
		Flags: []cli.Flag{
			cli.Bool(&request.All, "all", "Show every worktree"),
			cli.Bool(&watch, "watch", "Show it anew at each change, until Ctrl-C"),
		},
		Run: func(ctx context.Context, call cli.Call) (cli.Reply, error) {
			if len(call.Args) > 0 {
				request.Name = call.Args[0]
			}
			if request.All && request.Name != "" {
				return cli.Reply{}, cli.UsageError("status", "give either --all or a name")
			}
			p, err := project.Discover(ctx)
			if err != nil {
				return cli.Reply{}, err
			}
			if watch {
				return watchStatus(ctx, p, request, call)
			}
			return statusReply(ctx, p, request)
		},
	}
}

func statusReply(ctx context.Context, p *project.Project, request status.Request) (cli.Reply, error) {
	r, data, err := status.Report(ctx, p, request)
	if err != nil {
		return cli.Reply{}, err
	}
	return cli.Reply{Result: r, Bare: true, Advises: true, Body: func(page *render.Page) { showStatus(page, data) }}, nil
}

// watchStatus goes on until it is interrupted, or ends well when its reader goes.
func watchStatus(ctx context.Context, p *project.Project, request status.Request, call cli.Call) (cli.Reply, error) {
	last := cli.Reply{Bare: true}
	err := status.Follow(ctx, p, 0, func() (bool, error) {
		// A config that is being edited may be invalid for a while.
		now, err := p.Reload(ctx)
		if now == nil {
			return false, err
		}
		reply, err := statusReply(ctx, now, request)
		if err != nil {
			return false, err
		}
		last.Result = reply.Result
		return !call.Redraw(reply), nil
	})
	if err != nil {
		return cli.Reply{IsEndless: true}, err
	}
	return last, nil
}

var (
	receiptStyles = map[status.ReceiptStatus]render.Style{status.Current: render.Green, status.Stale: render.Yellow, status.Missing: render.Dim}
	stateStyles   = map[status.State]render.Style{
		status.Ready: render.Green, status.Gating: render.Cyan, status.Landing: render.Cyan, status.Landed: render.Dim,
		status.NeedsDone: render.Yellow, status.NeedsReview: render.Yellow,
		status.Red: render.Red, status.Conflicts: render.Red, status.Rejected: render.Red,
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
		showReasons(page, data.Worktrees)
		showOverlaps(page, data.Worktrees)
		page.Blank()
	}
}

func fact(page *render.Page, label string, spans ...render.Span) {
	page.Line(append([]render.Span{render.Dim.Of("%-9s", label)}, spans...)...)
}

func showWorktree(page *render.Page, row *status.Row) {
	showBranch(page, row)
	if len(row.ChangedPaths) > len(row.Uncommitted) {
		fact(page, "changes", render.Normal.Of("%s", text.Names(row.ChangedPaths)))
	}
	if row.Clean {
		fact(page, "tree", render.Normal.Of("clean"))
	} else if row.Problem == "" {
		fact(page, "tree", render.Yellow.Of("uncommitted"), render.Normal.Of(": %s", text.Names(row.Uncommitted)))
	}
	showReceipt(page, row)
	for _, flag := range row.Flags {
		fact(page, "flag", render.Yellow.Of("%s", flag.Message))
	}
}

func showBranch(page *render.Page, row *status.Row) {
	fact(page, "branch", render.Bold.Of("%s", cmp.Or(row.Branch, "(detached)")), render.Normal.Of(" at %s", cmp.Or(row.Head.Short(), "no commit yet")))
	if row.Branch != row.Trunk.Name || row.Why != "" {
		state := []render.Span{stateStyles[row.State].Of("%s", row.Label)}
		if row.Why != "" && row.State != status.Ready && row.State != status.NeedsReview {
			state = append(state, render.Normal.Of(": %s", firstLine(row.Why)))
		}
		fact(page, "state", state...)
	}
	if row.Branch != row.Trunk.Name || row.Trunk.Behind > 0 {
		trunk := row.Trunk
		fact(page, "trunk", render.Normal.Of("%d ahead of %s, %d behind", trunk.Ahead, trunk.Name, trunk.Behind))
	}
	if len(row.Carried) > 0 {
		fact(page, "carries", render.Normal.Of("%s, not landed yet", text.Names(row.Carried)))
	}
}

func showReceipt(page *render.Page, row *status.Row) {
	detail := ""
	if row.Receipt.Status == status.Current {
		detail = ", from moments ago"
		if since := time.Since(row.Receipt.At); since >= time.Minute {
			detail = ", from " + age(since) + " ago"
		}
	} else if row.Receipt.Reason != "" {
		detail = ": " + row.Receipt.Reason
	}
	fact(page, "receipt", receiptStyles[row.Receipt.Status].Of("%s", row.Receipt.Status), render.Normal.Of("%s", detail))
	if run := row.Running; run != nil {
		fact(page, "running", render.Cyan.Of("git discern %s", run.Verb), render.Normal.Of(", for %s (pid %d)", age(run.Elapsed.Duration()), run.PID))
	}
}

// age is coarse, so that a table which is being watched seldom changes with it.
func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "<1m"
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return text.Duration(d)
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

func showFleet(page *render.Page, data *status.Data) {
	var cells [][]render.Span
	for _, row := range data.Worktrees {
		name, lines, since := render.Normal.Of("  %s", row.Name), "", ""
		if row.Path == data.Path {
			name = render.Bold.Of("* %s", row.Name)
		}
		if row.LinesAdded+row.LinesRemoved > 0 {
			lines = fmt.Sprintf("+%d -%d", row.LinesAdded, row.LinesRemoved)
		}
		if !row.CommittedAt.IsZero() {
			since = age(row.Age.Duration())
		}
		cells = append(cells, []render.Span{
			name, {Text: lines}, {Text: since}, render.Dim.Of("%s", row.Subject),
			render.Normal.Of("%s", row.WaitsFor), stateStyles[row.State].Of("%s", row.Label),
		})
	}
	page.Table([]string{"  WORKTREE", "LINES", "AGE", "LAST COMMIT", "WAITS FOR", "STATE"}, cells)
}

func showReasons(page *render.Page, rows []*status.Row) {
	var cells [][]render.Span
	for _, row := range rows {
		why := firstLine(row.Why)
		if why == "" && len(row.Flags) > 0 {
			why = row.Flags[0].Message
		}
		if why == "" && len(row.Carried) > 0 {
			why = "it carries " + text.Names(row.Carried)
		}
		if why != "" && row.Problem == "" {
			cells = append(cells, []render.Span{{Text: "  " + row.Name}, {Text: why}})
		}
	}
	if len(cells) > 0 {
		page.Blank()
		page.Table([]string{"  WORKTREE", "NOTE"}, cells)
	}
}

func showOverlaps(page *render.Page, rows []*status.Row) {
	const mostOverlaps = 10
	sharers := map[string][]string{}
	for _, row := range rows {
		for _, overlap := range row.Overlaps {
			sharers[overlap.Path] = append(sharers[overlap.Path], row.Name)
		}
	}
	shared := slices.Sorted(maps.Keys(sharers))
	var cells [][]render.Span
	for _, path := range shared[:min(len(shared), mostOverlaps)] {
		cells = append(cells, []render.Span{{Text: "  " + path}, {Text: strings.Join(sharers[path], ", ")}})
	}
	if more := len(shared) - mostOverlaps; more > 0 {
		cells = append(cells, []render.Span{{Text: fmt.Sprintf("  and %d more", more), Style: render.Dim}})
	}
	if len(cells) > 0 {
		page.Blank()
		page.Table([]string{"  SHARED FILE", "CHANGED BY"}, cells)
	}
}
