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
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/why"
	"github.com/git-discern/git-discern/internal/project"
)

func explain() cli.Command {
	return cli.Command{
		Verb: "why", Args: "JOB", MaxArgs: 1, CompleteArgs: project.JobNames,
		Summary: "Show what a job's result depends on, and what differs now",
		Description: "Show the files, variables, programs and needs that the job's last result depends on, " +
			"and which of them have changed. It runs nothing. With --verbose or --json, it lists them all.",
		Run: func(ctx context.Context, call cli.Call) (reply cli.Reply, err error) {
			if len(call.Args) == 0 {
				return reply, cli.UsageError("why", "name a job, as in: git discern why test")
			}
			p, err := project.Discover(ctx)
			if err != nil {
				return reply, err
			}
			var data *why.Data
			if reply.Result, data, err = why.Explain(ctx, p, call.Args[0]); err == nil && data.Last != nil {
				reply.Body = func(page *render.Page) { showFacts(page, data, call.Verbose) }
			}
			return reply, err
		},
	}
}

func showFacts(page *render.Page, data *why.Data, isWhole bool) {
	page.Line(render.Bold.Of("%s", data.Job), render.Normal.Of(" %s, and depends on:", describeLast(data.Last)))
	byGroup := map[why.Group][]string{}
	for _, f := range data.Facts {
		byGroup[f.Group] = append(byGroup[f.Group], labelOf(f))
	}
	for _, group := range why.Groups {
		names := slices.Compact(slices.SortedFunc(slices.Values(byGroup[group]), byInterest))
		showGroup(page, render.Dim, string(group), names, isWhole)
	}
	showGroup(page, render.Yellow, "differs now", data.Changed, isWhole)
	if !data.Last.Observed {
		page.Line(render.Normal.Of("Not all that it read is known: %s.", data.Last.NotObserved))
	}
	page.Blank()
}

// byInterest puts the project's plain files first, since only the first few names of a group are shown.
func byInterest(a, b string) int {
	rank := func(name string) int {
		switch {
		case strings.HasPrefix(name, "/"), strings.HasPrefix(name, "../"):
			return 2
		case name != "./" && strings.HasPrefix(name, "."):
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
}

// setLabels put the sets of files in words.
var setLabels = map[string]string{
	infer.DeclaredInputs: "its declared inputs and manifests",
	infer.DefaultInputs:  "its default inputs",
	infer.Attributes:     "every .gitattributes",
	infer.Counted:        "the files that `per` counts",
	infer.FileArgs:       "the files that it is handed",
}

func describeLast(last *why.Last) string {
	how := "passed"
	if last.Outcome.Red() {
		how = "failed"
	}
	if last.SharedBy != "" {
		how += " for " + last.SharedBy
	}
	age, took := text.Duration(time.Since(last.At)), text.Duration(last.Duration.Duration())
	return fmt.Sprintf("%s %s ago, in %s", how, age, took)
}

func labelOf(f why.Fact) string {
	switch f.Kind {
	case fact.Files:
		return cmp.Or(setLabels[f.Name], f.Name)
	case fact.Listing, fact.Folder:
		return f.Name + "/"
	case fact.Worktree:
		return "in its worktree, for " + f.Name
	case fact.Signer:
		return "while " + f.Name + " is a signer"
	case fact.Age:
		return "until it expires, for " + f.Name
	}
	return f.Name
}

func showGroup(page *render.Page, style render.Style, title string, names []string, isWhole bool) {
	const most = 5
	switch {
	case len(names) == 0:
	case isWhole:
		page.Line(style.Of("  %s", title))
		for _, name := range names {
			page.Line(render.Normal.Of("    %s", name))
		}
	case len(names) > most:
		page.Line(style.Of("  %-16s", title), render.Normal.Of("%s", strings.Join(names[:most-1], ", ")),
			render.Dim.Of(" and %d more", len(names)-most+1))
	default:
		page.Line(style.Of("  %-16s", title), render.Normal.Of("%s", strings.Join(names, ", ")))
	}
}
