package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/logbook"
)

func logbookCommand() cli.Command {
	recent := 10
	return cli.Command{
		Verb: "logbook", Summary: "Show recent runs, job times, flaky jobs and trends",
		Description: "Show the latest runs in every worktree, each job's usual and worst time, the jobs and tests that both failed and passed " +
			"on the same inputs, the time that replays saved, and each standard's trend.\n" +
			"The logbook holds names, times and numbers, never code or output. It keeps at most 2 MiB, and drops the oldest runs.",
		Flags: []cli.Flag{cli.Count(&recent, "limit", "Show this many recent runs; 10 by default")},
		Run: func(ctx context.Context, _ cli.Call) (reply cli.Reply, err error) {
			p, err := project.Discover(ctx)
			if err != nil && (p == nil || !result.Is(err, result.InvalidConfig)) {
				return reply, err
			}
			runs, err := logbook.Read(p.Repo.Admin)
			if err != nil {
				return reply, err
			}
			summary := logbook.Summarize(runs, recent)
			reply.Data = summary
			if !p.Config.Project.Logbook {
				reply.Hints = []string{"No run is being added, since " + config.FileName + " has project.logbook = false."}
			}
			if len(runs) == 0 {
				reply.Message, reply.NextAction = "The logbook is empty.", "Run the gate: git discern done"
				return reply, nil
			}
			reply.Message = fmt.Sprintf("%s since %s. Replays saved %s.",
				text.Count(summary.Total, "run"), runs[0].At.Local().Format(time.DateOnly), text.Duration(summary.Saved.Duration()))
			if len(summary.Flaky) > 0 {
				reply.Hints = append(reply.Hints, "Failed and passed on the same inputs: "+text.Names(summary.Flaky)+".")
			}
			reply.Body = func(page *render.Page) {
				showRuns(page, summary.Recent)
				showJobTimes(page, summary)
				showFlakes(page, summary)
				showTrends(page, summary.Trends, p.Config)
			}
			return reply, nil
		},
	}
}

func showSection(page *render.Page, headings []string, rows [][]render.Span) {
	if len(rows) > 0 {
		page.Table(headings, rows)
		page.Blank()
	}
}

func timeCell(d result.Millis) render.Span {
	return render.Normal.Of("%6s", text.Duration(d.Duration()))
}

func showRuns(page *render.Page, runs []logbook.Run) {
	var rows [][]render.Span
	for _, run := range runs {
		rows = append(rows, []render.Span{
			render.Dim.Of("%s", run.At.Local().Format("Jan _2 15:04")), render.Normal.Of("%s", run.Verb),
			render.Normal.Of("%s", cmp.Or(run.Branch, run.Commit)), timeCell(run.Duration), describeRun(run),
		})
	}
	showSection(page, []string{"WHEN", "COMMAND", "BRANCH", "  TIME", "RESULT"}, rows)
}

func describeRun(run logbook.Run) render.Span {
	var red []string
	counts := map[result.Outcome]int{}
	for _, job := range run.Jobs {
		counts[job.Outcome]++
		if job.Outcome.Red() {
			red = append(red, job.Name)
		}
	}
	switch ran, replayed := counts[result.OK], counts[result.Replayed]; {
	case run.Error != "":
		return render.Red.Of("red: %s", cmp.Or(text.Names(red), string(run.Error)))
	case replayed > 0:
		return render.Green.Of("green: %d ran, %d replayed", ran, replayed)
	case ran > 0:
		return render.Green.Of("green: %d ran", ran)
	default:
		return render.Green.Of("green")
	}
}

func showJobTimes(page *render.Page, summary logbook.Summary) {
	const slowest = 20
	var rows [][]render.Span
	for _, job := range summary.Jobs[:min(len(summary.Jobs), slowest)] {
		row := []render.Span{
			render.Normal.Of("%s", job.Name), timeCell(job.Usual), timeCell(job.Worst),
			render.Normal.Of("%4d", job.Runs), render.Normal.Of("%6d", job.Failures), render.Normal.Of("%8d", job.Replays),
		}
		if job.Runs == job.Failures {
			row[1] = render.Dim.Of("%6s", "-")
		}
		if slices.Contains(summary.Flaky, job.Name) {
			row = append(row, render.Yellow.Of("flaky"))
		}
		rows = append(rows, row)
	}
	if rest := len(summary.Jobs) - slowest; rest > 0 {
		rows = append(rows, []render.Span{render.Dim.Of("and %d more", rest)})
	}
	showSection(page, []string{"JOB", " USUAL", " WORST", "RUNS", "FAILED", "REPLAYED"}, rows)
}

func showFlakes(page *render.Page, summary logbook.Summary) {
	const worst = 10
	var jobs, tests [][]render.Span
	for _, job := range summary.FlakyJobs[:min(len(summary.FlakyJobs), worst)] {
		jobs = append(jobs, []render.Span{render.Normal.Of("%s", job.Name), render.Yellow.Of("%6d", job.Flakes), render.Normal.Of("%4d", job.Runs)})
	}
	for _, test := range summary.FlakyTests[:min(len(summary.FlakyTests), worst)] {
		tests = append(tests, []render.Span{
			render.Normal.Of("%s", test.Name), render.Yellow.Of("%6d", test.Flakes), render.Normal.Of("%s", test.Job), render.Dim.Of("%s", test.Path),
		})
	}
	showSection(page, []string{"FLAKY JOB", "FLAKES", "RUNS"}, jobs)
	showSection(page, []string{"FLAKY TEST", "FLAKES", "JOB", "FILE"}, tests)
}

func showTrends(page *render.Page, trends []logbook.Trend, c *config.Config) {
	var rows [][]render.Span
	for _, trend := range trends {
		first, last := trend.Values[0], trend.Values[len(trend.Values)-1]
		style, limit := render.Cyan, ""
		if job := c.Job(trend.Name); job != nil && job.Standard != nil {
			limit = job.Standard.Direction.Bound() + " " + text.Number(job.Standard.Limit)
			if job.Standard.Direction.Better(last, first) {
				style = render.Green
			} else if last != first {
				style = render.Yellow
			}
		}
		rows = append(rows, []render.Span{
			render.Normal.Of("%s", strings.TrimPrefix(trend.Name, string(config.StandardJob)+".")), style.Of("%s", sparkline(trend.Values)),
			render.Normal.Of("%s → %s", text.Number(first), text.Number(last)), render.Dim.Of("%s", limit),
		})
	}
	showSection(page, []string{"STANDARD", "TREND", "VALUE", "LIMIT"}, rows)
}

// sparkline draws a bar for each value, from the least to the greatest.
func sparkline(values []float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	// Halved, so that the span of any two finite numbers is finite.
	low, high := slices.Min(values)/2, slices.Max(values)/2
	chart := make([]rune, len(values))
	for i, value := range values {
		height := 0.4
		if high > low {
			height = (value/2 - low) / (high - low)
		}
		chart[i] = bars[int(math.Round(height*float64(len(bars)-1)))]
	}
	return string(chart)
}
