// Package gatecmd is the flags and text that the commands which run the gate share.
package gatecmd

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/cli"
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Request is a gate.Request as it is typed.
type Request struct {
	gate.Request
	base string
}

// RunFlags are those of every command that runs jobs.
func (r *Request) RunFlags() []cli.Flag {
	return []cli.Flag{
		cli.Bool(&r.Rerun, "rerun", "Run every job, whatever has passed before"),
		cli.Strings(&r.Skip, "skip", "NAME", "Leave this job out, for no receipt; repeatable").Completing(project.JobNames),
		cli.Bool(&r.KeepGoing, "keep-going", "Let the other jobs finish after a failure"),
		Offline(&r.Offline),
		cli.DryRun(&r.DryRun),
	}
}

// BaseFlags are those of the commands that hold a branch to its base.
func (r *Request) BaseFlags() []cli.Flag {
	return []cli.Flag{
		cli.String(&r.base, "base", "REV", "Compare with REV, not the merge base with the trunk").Completing(project.BranchNames),
		AllowLooser(&r.AllowLooser),
	}
}

// AllowLooser is the owner's flag for weakening a standard.
func AllowLooser(target *[]string) cli.Flag {
	return cli.Strings(target, "allow-looser", "NAME", "Let this standard be loosened or removed; for the project's owner").
		Completing(project.StandardNames)
}

// Offline is the flag that keeps a gate off the network.
func Offline(target *bool) cli.Flag {
	return cli.Bool(target, "offline", "Do not ask for the passes that the team shares")
}

// A Runner is InWorktree, or something else that leads to the gate.
type Runner func(context.Context, *gate.Gate, *project.Project, gate.Request) (*gate.Report, error)

// InWorktree runs the gate on the files as they are.
func InWorktree(ctx context.Context, g *gate.Gate, p *project.Project, request gate.Request) (report *gate.Report, err error) {
	if request.IsWholeGate() {
		report, err = runAndFlag(ctx, g, p, request)
	} else {
		if report, err = g.Run(ctx, p, request); report.Data.GateRan {
			p.Repo.Memo.Save() // It has no flags in it, which alone would need a receipt.
		}
	}
	noteOutcome(p, request, report, err)
	return report, err
}

// Serve opens the project with open, and answers the request with run.
func (r *Request) Serve(ctx context.Context, call cli.Call, open func(context.Context) (*project.Project, error), run Runner) (reply cli.Reply, err error) {
	p, err := open(ctx)
	if p != nil {
		defer func() { _, _ = p.Repo.Settings(ctx) }()
	}
	if err == nil && r.base != "" {
		r.Base, err = p.Repo.ResolveTyped(ctx, r.base)
		r.TrustsBase = true
	}
	r.Verbose, r.AtCommit = call.Verbose, r.Staged
	var misplaced string
	if err == nil {
		misplaced, err = p.MisplacedConfig()
	}
	if err != nil {
		return reply, err
	}
	switch {
	case r.DryRun:
	case paths.IsDir(filepath.Dir(p.Repo.Admin.Path(adminstate.GateReceipt))):
		defer p.Repo.ShareState(ctx) // It can only have a changed setting to catch up with.
	default:
		p.Repo.ShareState(ctx)
	}
	reply.Result, err = With(string(r.Command), call.Progress, func(g *gate.Gate) (result.Result, error) {
		request := r.Request
		request.Skip = slices.Concat(request.Skip, gate.SkippedByVariable())
		report, err := run(ctx, g, p, request)
		if report.Data.Plan != nil {
			reply.Body = func(page *render.Page) { showPlan(page, report.Data.Plan) }
		}
		if misplaced != "" {
			report.Hints = append(report.Hints, misplaced)
		}
		warnOfLoosening(report)
		if isVerdict := r.IsWholeGate() && !r.DryRun; isVerdict && err == nil {
			setupstate.NoteGreenGate(p.Repo, p.Config)
		}
		report.Hints = setupstate.Remind(p.Repo, p.Config, report.Hints)
		return report.Result, err
	})
	return reply, err
}

func showPlan(page *render.Page, jobs []plan.Explanation) {
	styles := map[plan.Action]render.Style{plan.Run: render.Yellow, plan.Replay: render.Cyan, plan.Skip: render.Dim}
	width := 0
	for _, job := range jobs {
		width = max(width, len(job.Name))
	}
	for _, job := range jobs {
		page.Line(styles[job.Action].Of("%-8s", job.Action), render.Normal.Of("%-*s  ", width, job.Name), render.Dim.Of("%s", job.Reason))
	}
}
