// Package audit runs jobs under a tracer, and holds what they read to what their keys cover.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run/runner"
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
	Unseen     []string    `json:"unseen"`
	Suggestion *Suggestion `json:"suggestion,omitempty"`
}

// A Kind is what sort of thing a key leaves out.
type Kind string

// The kinds.
const (
	Tracked  Kind = "tracked"
	Ignored  Kind = "ignored"
	Program  Kind = "program"
	Checkout Kind = "checkout"
)

// A Finding is one thing that a job used, and that its key does not cover.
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
	o, err := newObserver(ctx, p)
	if err != nil {
		return r, err
	}
	request := gate.Request{Goal: plan.Goal{Command: plan.Done, Only: names, Rerun: true}, KeepGoing: true, RepeatCommand: "git discern audit"}
	for _, name := range names {
		request.RepeatCommand += " " + text.ShellQuote(name)
	}
	if len(names) == 0 {
		// Named, a scope's gate runs whatever has changed.
		all, _ := request.Targets(p.Config)
		for _, job := range all {
			request.Only = append(request.Only, job.Name())
		}
	}
	observed := *g
	observed.Observer = o
	report, failure := observed.Run(ctx, p, request)
	r, r.Data = report.Result, data
	if o.plan == nil {
		return r, failure
	}
	a := newAuditor(o, r.Steps)
	data.Jobs = a.findAll()
	if err := a.suggestAll(ctx); err != nil {
		return r, err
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
		return result.Fail(result.InputsUncovered, "keys leave out what these jobs use, so a replay could be wrong: %s", text.Names(wrong)).
			Next("Put the lines in %s, then run: %s", config.FileName, again)
	}
	r.Message = fmt.Sprintf("The keys cover all that %s read.", text.Count(len(data.Jobs), "job"))
	if partial != nil {
		r.Message = fmt.Sprintf("The keys cover all that was seen, but not all could be seen of %s.", text.Names(partial))
	}
	return nil
}

// An observer traces each job.
type observer struct {
	// checkouts has the repository's worktrees, and admin its common directory.
	checkouts []string
	admin     string
	began     time.Time
	plan      *plan.Plan

	mu     sync.Mutex
	traces map[config.JobID][]*trace.Trace
}

func newObserver(ctx context.Context, p *project.Project) (*observer, error) {
	o := &observer{admin: resolved(p.Repo.Admin.Common), began: time.Now(), traces: map[config.JobID][]*trace.Trace{}}
	worktrees, err := p.Repo.Worktrees(ctx)
	for _, each := range worktrees {
		if !each.Bare {
			o.checkouts = append(o.checkouts, resolved(each.Path))
		}
	}
	return o, err
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

// Around implements gate.Observer.
func (o *observer) Around(node *plan.Node, task runner.Task, run func(runner.Task) runner.Report) {
	task.Env = withoutTestCache(task.Env)
	task.Watch = &trace.Options{Apart: func(c trace.Command) bool { return filepath.Base(c.Program) == "git" }}
	seen := run(task).Trace
	if seen.Unfaithful != "" {
		task.Watch = nil
		run(task)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.traces[node.Job.ID] = append(o.traces[node.Job.ID], seen)
}

// Ended implements gate.Observer.
func (o *observer) Ended(planned *plan.Plan) { o.plan = planned }

// withoutTestCache makes `go test` run its tests. The variable outranks what
// `go env -w` has set, so it takes that along.
func withoutTestCache(env proc.Env) proc.Env {
	flags := cmp.Or(env.Get("GOFLAGS"), toolchain.GoSettings(env)["GOFLAGS"])
	return env.With("GOFLAGS=" + strings.TrimSpace("-count=1 "+flags))
}
