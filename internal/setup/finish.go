package setup

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// finishData is the `data` of `setup done`.
type finishData struct {
	State
	GateRan     bool   `json:"gate_ran"`
	FailedStage string `json:"failed_stage,omitempty"`
}

// Finish checks each step's proof, refreshes the host files and runs the gate.
// On green it sets meta.bootstrapped.
func Finish(ctx context.Context, g *gate.Gate, p *project.Project, dryRun bool) (r Report, err error) {
	r.DryRun, r.Plan = dryRun, []string{}
	var data finishData
	if err = needConfig(p); err == nil && !p.Config.Meta.Bootstrapped {
		err = r.finish(ctx, g, p, &data)
	}
	switch {
	case err != nil:
		data.Unfinished = setupstate.Inspect(p.Repo, p.Config)
		if result.Is(err, result.WriteAccess) {
			data.FailedStage = string(result.WriteAccess)
		}
	case p.Config.Meta.Bootstrapped:
		r.Message, data.Complete = finished, true
	case dryRun:
		r.Message = "Dry run: setup would be finished if the gate is green."
	default:
		r.Message, data.Complete = "Setup is finished: the gate is green.", true
		r.NextAction = "Commit what setup and you wrote. From now on, run this after each commit: git discern done"
		if hosts.Any(p.Config) {
			r.Hints = append(r.Hints, "An agent host reads its new files when it next starts, and may ask the owner to approve the hook and the MCP server.")
		}
	}
	data.Bootstrapped, data.Changes = data.Complete, r.Changes
	r.Data = data
	return r, err
}

func (r *Report) finish(ctx context.Context, g *gate.Gate, p *project.Project, data *finishData) error {
	if err := checkProofs(p.Repo, p.Config); err != nil {
		return err
	}
	effects, err := r.planRefresh(ctx, p.Repo, p.Config)
	if err != nil {
		return err
	}
	mark, err := markFinished(p.Repo.Root)
	if err != nil {
		return err
	}
	runGate := effect.Effect{Summary: "run the gate", Apply: func(ctx context.Context) error {
		request := gate.Request{Goal: graph.Goal{Command: graph.Done}, RepeatCommand: "git discern setup done"}
		report, err := g.Run(ctx, p, request)
		data.GateRan, data.FailedStage = report.Data.GateRan, report.Data.FailedStage
		r.Steps, r.Diagnostics = report.Steps, report.Diagnostics
		r.Hints = append(r.Hints, report.Hints...)
		if err != nil {
			r.Hints = setupstate.Remind(p.Repo, p.Config, r.Hints)
		}
		return err
	}}
	return r.run(ctx, append(effects, runGate, mark))
}

// markFinished tries the edit now, so that it cannot fail after a long gate,
// and makes it afresh then, so that an edit made meanwhile is kept.
func markFinished(root string) (effect.Effect, error) {
	edit := func() (hosts.File, string, error) {
		file, err := hosts.Open(root, config.FileName)
		if err != nil {
			return file, "", err
		}
		edited, err := config.Set([]byte(file.Content), "true", "meta", "bootstrapped")
		return file, string(edited), err
	}
	file, edited, err := edit()
	mark := write(file, edited)
	mark.Summary = "set meta.bootstrapped in " + config.FileName
	mark.Apply = func(context.Context) error {
		file, edited, err := edit()
		if err != nil {
			return err
		}
		return replace(file, edited)
	}
	return mark, err
}

func needConfig(p *project.Project) error {
	if err := p.Repo.NeedWorktree(); err != nil || !p.Config.Detected {
		return err
	}
	return result.Fail(result.SetupUnfinished, "setup was not started: there is no %s", config.FileName).Next("Run: git discern setup")
}

// checkProofs reports at once every step that is not done.
func checkProofs(repo *git.Repo, c *config.Config) error {
	var problems []result.Diagnostic
	var names []string
	note := func(name, problem string) {
		if !slices.Contains(names, name) {
			problems, names = append(problems, result.Diagnostic{Tool: "setup", Message: problem, Path: name}), append(names, name)
		}
	}
	if len(c.Jobs) == 0 {
		note(config.FileName, "no job is wired")
	}
	if unfinished := setupstate.Inspect(repo, c); unfinished != nil {
		for _, name := range unfinished.Files {
			note(name, "it still has "+setupstate.Marker)
		}
	}
	for _, p := range pagesOf(repo.Root, c) {
		if content, found := detect.OnDisk(repo.Root)(p.name); !found {
			note(p.name, "it is missing; `git discern setup` lays its skeleton again")
		} else if !p.isWritten(string(content)) {
			note(p.name, "its marker is gone, but nothing was written")
		}
	}
	if problems == nil {
		return nil
	}
	return result.Fail(result.SetupUnfinished, "setup is NOT FINISHED; there is work left in %s", text.Names(names)).With(problems...).
		Next("Carry out the brief that `git discern setup` prints, then run: git discern setup done")
}
