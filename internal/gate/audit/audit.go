// Package audit tells a team what its machines that cannot watch jobs would miss.
package audit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// Data is the `data` of audit.
type Data struct {
	Jobs []*Job `json:"jobs"`
}

// A Job is what the audit found of one step that ran.
type Job struct {
	Name string `json:"name"`
	// Uncovered has the paths of Findings.
	Uncovered []string  `json:"uncovered"`
	Findings  []Finding `json:"findings"`
	// Table is the header in the config under which the lines of Add go. Each replaces any of its key.
	Table string   `json:"table"`
	Add   []string `json:"add"`
	// Unseen says why the job may have read more.
	Unseen []string `json:"unseen"`
}

// A Kind is what sort of thing the inferred facts leave out.
type Kind string

// The kinds.
const (
	Tracked  Kind = "tracked"  // A tracked file outside the job's inputs.
	Ignored  Kind = "ignored"  // A file of gate.unread, or one made by a job that it does not need.
	Program  Kind = "program"  // A program that none of its commands names.
	Checkout Kind = "checkout" // A file in another worktree.
)

// A Finding is one thing that a job used, and that would go unseen where it is not watched.
type Finding struct {
	Kind Kind `json:"kind"`
	// Path is from the root, or absolute outside the worktree. A folder that was listed ends in a slash.
	Path string `json:"path"`
	// MadeBy is the step that makes an ignored file, if one does.
	MadeBy string `json:"made_by,omitempty"`
}

// Run audits the named jobs, or all, with those that they depend on.
func Run(ctx context.Context, g *gate.Gate, p *project.Project, names []string) (r result.Result, err error) {
	data := &Data{Jobs: []*Job{}}
	r.Data = data
	if err := trace.Check(); err != nil {
		return r, result.Fail(result.Unsupported, "jobs cannot be watched here: %v", err).
			Next("Run the audit on Linux 5.7 or later, such as in CI, and not inside another audit.")
	}
	request := gate.Request{KeepGoing: true, RepeatCommand: "git discern audit"}
	request.Goal = graph.Goal{Command: graph.Done, Only: names, Rerun: true}
	for _, name := range names {
		request.RepeatCommand += " " + text.ShellQuote(name)
	}
	if len(names) == 0 {
		// Named, the jobs run for no receipt.
		all, _ := request.Targets(p.Config)
		for _, job := range all {
			request.Only = append(request.Only, job.Name())
		}
	}
	steps := map[string]*step{}
	audited := *g
	audited.Audit = func(watched gate.Watched) { steps[watched.Result.Name] = newStep(watched) }
	report, failure := audited.Run(ctx, p, request)
	r, r.Data = report.Result, data
	if !report.Data.GateRan || ctx.Err() != nil {
		return r, failure
	}
	byDefinition := map[string][]*step{}
	for _, ran := range report.Steps {
		if s := steps[ran.Name]; s != nil {
			definition := s.node.Job.ID.Name
			data.Jobs, byDefinition[definition] = append(data.Jobs, s.report), append(byDefinition[definition], s)
		}
	}
	for _, group := range byDefinition {
		addLines(group)
	}
	return r, cmp.Or(conclude(&r, data, request.RepeatCommand), failure)
}

func conclude(r *result.Result, data *Data, again string) error {
	var wrong, partial []string
	for _, job := range data.Jobs {
		if len(job.Unseen) > 0 {
			partial = append(partial, job.Name)
		}
		if len(job.Uncovered) > 0 {
			wrong = append(wrong, job.Name)
		}
	}
	if wrong != nil {
		const problem = "where jobs are not watched, a replay of these could be wrong: %s"
		return result.Fail(result.InputsUncovered, problem, text.Names(wrong)).
			Next("Put the lines in %s, then run: %s", config.FileName, again)
	}
	r.Message = fmt.Sprintf("An unwatched run would miss nothing that %s read.", text.Count(len(data.Jobs), "job"))
	if partial != nil {
		const message = "An unwatched run would miss nothing that was seen, but not all could be seen of %s."
		r.Message = fmt.Sprintf(message, text.Names(partial))
	}
	return nil
}
