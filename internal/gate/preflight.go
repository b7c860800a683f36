package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/hosts"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/setupstate"
	"github.com/git-discern/git-discern/internal/text"
)

// needJobs refuses a run that would check nothing. An empty prepare is the
// exception: it promises nothing, and a pre-commit hook must pass.
func needJobs(ctx context.Context, p *project.Project, goal plan.Goal, c *config.Config) error {
	targets, err := goal.Targets(c)
	switch {
	case err != nil:
		return err
	case len(c.Jobs) == 0 && c.Detected:
		const writeOne = "Write " + config.FileName + ` with a [jobs] table and a line such as: test = "make test"`
		return result.Fail(result.NoJobs, "there is no %s, and no checks could be detected", config.FileName).
			Next("%s", cmp.Or(p.ConfigLeftBehind(ctx, c), writeOne))
	case len(targets) > 0, goal.Command == plan.Prepare && len(c.Jobs) > 0:
		return nil
	case goal.Command == plan.Standards:
		return result.Fail(result.NoJobs, "%s defines no standard", config.FileName).
			Next("Add a [standards.NAME] table with direction, limit and run.")
	case goal.Command == plan.Test:
		return result.Fail(result.NoJobs, "there is no test job").Next("Add one to [jobs] in %s: test = \"make test\"", config.FileName)
	}
	return result.Fail(result.NoJobs, "%s defines no job", config.FileName).Next("Add one to its [jobs] table: test = \"make test\"")
}

// begin starts the report afresh from a survey.
func (r *run) begin(ctx context.Context, survey *plan.Survey) error {
	r.start = survey
	r.Report = NewReport()
	r.Data.Commit = survey.Tree.Head.Commit
	r.Data.Base = survey.Base
	r.Data.DryRun = r.DryRun
	if survey.Config.Detected {
		for _, job := range survey.Config.Jobs {
			r.Data.Detected = append(r.Data.Detected, DetectedJob{job.Name, strings.Join(job.Run, " && ")})
		}
		if advice := r.project.ConfigLeftBehind(ctx, survey.Config); advice != "" && len(survey.Config.Jobs) > 0 {
			r.Hints = append(r.Hints, advice)
		}
	}
	if err := r.checkHostFiles(); err != nil {
		return err
	}
	return r.checkBase(ctx)
}

// checkBase tells of standards that there is no base to hold to.
func (r *run) checkBase(ctx context.Context) error {
	survey := r.start
	needsBase := r.guardsStandards() && len(survey.Config.StandardNames()) > 0 && survey.Tree.Head.Commit != ""
	if !needsBase || survey.Base != "" {
		return nil
	}
	found, err := survey.Project.Trunk(ctx)
	if err != nil {
		return err
	}
	problem := "there is no base in common with " + found.Name + ", so a loosened standard would go unnoticed"
	remedy := found.Remedy(survey.Project.Repo.IsShallow())
	if r.RequireReceipt {
		return result.Fail(result.NoBase, "%s", problem).Next("%s", remedy)
	}
	r.Hints = append(r.Hints, text.Sentence(problem)+" "+remedy)
	return nil
}

// checkHostFiles stops the whole gate if agents would go by other guidance than
// the tree holds.
func (r *run) checkHostFiles() error {
	survey := r.start
	if !r.IsWholeGate() || !hosts.Any(survey.Config) {
		return nil
	}
	staleness := hosts.Stale(survey.Config, survey.Tree.PathsWithAbsent(), survey.Files)
	if len(staleness.Files) > 0 {
		r.Data.FailedStage, r.Data.StaleFiles = string(result.StaleFiles), staleness.Files
		return result.Fail(result.StaleFiles, "generated files no longer match the guidance: %s", text.Names(staleness.Files)).
			Next("Run `git discern refresh`, commit what it writes, then run the gate again.")
	}
	if staleness.Hint != "" {
		r.Hints = append(r.Hints, staleness.Hint)
	}
	return nil
}

// remindOfSetup puts an unfinished setup first among the hints.
func (r *run) remindOfSetup() {
	if unfinished := setupstate.Inspect(r.project.Repo, r.project.Config); unfinished != nil {
		r.Hints = slices.Insert(r.Hints, 0, unfinished.Reminder())
	}
}

func (r *run) guardsStandards() bool { return r.IsWholeGate() || r.Command == plan.Standards }

// makePlan does all that can still fail before a job starts.
func (r *run) makePlan(ctx context.Context) (err error) {
	r.options.Goal = r.Goal
	r.review = &plan.Review{}
	if r.guardsStandards() {
		if r.review, err = r.start.Review(ctx); err != nil {
			return err
		}
		r.Data.GateChanges = result.List(r.review.GateChanges)
		r.Hints = append(r.Hints, r.review.Hints...)
		if err := r.refuseLoosening(); err != nil {
			return err
		}
	}
	if err := r.replan(ctx, r.start); err != nil {
		return err
	}
	r.Hints = append(r.Hints, r.plan.Hints...)
	return nil
}

func (r *run) replan(ctx context.Context, survey *plan.Survey) (err error) {
	if r.IsWholeGate() {
		if r.options.Untouched, err = survey.UntouchedScopes(ctx, r.review); err != nil {
			return err
		}
	}
	r.plan, err = survey.Plan(r.options)
	return err
}

func (r *run) refuseLoosening() error {
	var problems []string
	var diagnostics []result.Diagnostic
	for _, loosened := range r.review.Loosened {
		step := config.StandardJob.StepName(loosened.Name)
		if !slices.Contains(r.AllowLooser, loosened.Name) && !slices.Contains(r.AllowLooser, step) {
			problems = append(problems, step+" "+loosened.How)
			diagnostics = append(diagnostics, result.Diagnostic{Tool: step, Message: step + " " + loosened.How, Path: config.FileName})
		}
	}
	if problems == nil {
		return nil
	}
	r.Data.FailedStage = string(config.Standards)
	return result.Fail(result.LimitLoosened, "a standard may only get better, but %s", text.Names(problems)).With(diagnostics...).
		Next("Put it back as the base has it: git diff %s -- %s. Loosening one is for the project's owner to decide.",
			r.start.Base.Short(), config.FileName)
}

// explain is the dry run.
func (r *run) explain(ctx context.Context) error {
	if err := r.makePlan(ctx); err != nil {
		return err
	}
	r.describePlan(ctx)
	return nil
}

func (r *run) describePlan(ctx context.Context) {
	r.Data.Plan = r.plan.Explain(ctx)
	counts := map[plan.Action]int{}
	for _, job := range r.Data.Plan {
		counts[job.Action]++
	}
	r.Message = "Dry run: " + text.Count(counts[plan.Run], "job") + " would run, and " + text.Count(counts[plan.Replay], "job") + " would replay."
}
