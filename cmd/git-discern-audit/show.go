package main

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate/audit"
)

// show prints the steps of one table together, since one set of lines mends them all.
func show(page *render.Page, jobs []*audit.Job) {
	const mostSteps = 3
	shown := map[string]bool{}
	for _, first := range jobs {
		if shown[first.Table] {
			continue
		}
		shown[first.Table] = true
		steps := slices.DeleteFunc(slices.Clone(jobs), func(job *audit.Job) bool { return job.Table != first.Table })
		var add []string
		notable := slices.DeleteFunc(slices.Clone(steps), func(job *audit.Job) bool { return len(job.Findings)+len(job.Unseen) == 0 })
		for i, job := range notable {
			if i < mostSteps {
				showStep(page, job)
			}
			if len(job.Add) > 0 {
				add = job.Add
			}
		}
		if others := len(notable) - mostSteps; others > 0 {
			page.Line(render.Dim.Of("--json has the findings of %s.", text.Count(others, "more step")))
		}
		if add != nil {
			page.Line(render.Normal.Of("To cover that, write:"))
			showLines(page, first.Table, add...)
		}
	}
}

func showStep(page *render.Page, job *audit.Job) {
	const most = 10
	if len(job.Findings) > 0 {
		page.Blank()
		page.Line(render.Red.Of("%s", job.Name), render.Normal.Of(" uses what an unwatched run would miss:"))
	}
	for _, finding := range job.Findings[:min(len(job.Findings), most)] {
		page.Line(render.Dim.Of("  %-9s", finding.Kind), render.Normal.Of("%s", finding.Path), render.Dim.Of("%s", noteOn(finding)))
	}
	if others := len(job.Findings) - most; others > 0 {
		page.Line(render.Dim.Of("  and %d more; --json lists them all", others))
	}
	if len(job.Unseen) > 0 {
		page.Blank()
		page.Line(render.Yellow.Of("%s", job.Name), render.Normal.Of(" may read more than was seen: %s.", text.Names(job.Unseen)))
	}
}

func noteOn(finding audit.Finding) string {
	switch {
	case finding.MadeBy != "":
		return "  made by " + finding.MadeBy
	case finding.Kind == audit.Checkout:
		return "  have the job read this worktree's own copy"
	case strings.HasSuffix(finding.Path, "/"):
		return "  the names in it"
	}
	return ""
}

func showLines(page *render.Page, table string, lines ...string) {
	for _, line := range append([]string{table}, lines...) {
		page.Line(render.Bold.Of("  %s", line))
	}
}
