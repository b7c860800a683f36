package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/effect"
	"github.com/git-discern/git-discern/internal/executor"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/plan"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/record"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// Pinned is a limit that moved.
type Pinned struct {
	Name string  `json:"name"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// A pinIntent is stored before the config is edited, so that after a kill the
// next pin can tell its own edit from the user's.
type pinIntent struct {
	Commit git.ID   `json:"commit"`
	Before []byte   `json:"before"`
	After  []byte   `json:"after"`
	Pinned []Pinned `json:"pinned"`
}

type pinner struct {
	x       *executor.Executor
	project *project.Project
	request Request
	// file is the config's path from the root, past any symlink.
	file   string
	intent pinIntent
}

// Pin moves each improved limit to its measured value, and commits the config.
func Pin(ctx context.Context, x *executor.Executor, p *project.Project, request Request) (*Report, error) {
	p, err := afterKilledPin(ctx, p, request.DryRun)
	if err != nil {
		return NewReport(), err
	}
	pin := &pinner{x: x, project: p, request: request, file: config.FileName}
	if err := pin.check(ctx); err != nil {
		return NewReport(), err
	}
	effects := effect.Plan{{
		Targets: append(p.Repo.WriteTargets(), effect.File(pin.path()), p.Repo.Admin.Target(adminstate.PinIntent)),
		Apply:   pin.editAndCommit,
	}}
	if !request.DryRun {
		_, err := effect.Authorize(p.Repo.Admin)
		if err == nil {
			err = effects.Prove()
		}
		if err != nil {
			denied := NewReport()
			denied.Data.FailedStage = string(result.WriteAccess)
			return denied, err
		}
		if err := atomicfile.RemoveLeftovers(pin.path()); err != nil {
			return NewReport(), err
		}
	}
	report, err := pin.decide(ctx)
	if err != nil || report.Data.Plan != nil {
		return report, err
	}
	report.Data.Pinned, report.NextAction = pin.intent.Pinned, ""
	switch {
	case len(pin.intent.Pinned) == 0:
		report.Message = "Nothing to pin: no standard is better than its limit by more than its margin."
	case request.DryRun:
		report.Message = "Would pin " + pin.intent.summary() + "."
	default:
		report.Message, report.NextAction = "Pinned and committed "+pin.intent.summary()+".", "Gate the new commit: git discern done"
		return report, effects.Apply(ctx)
	}
	return report, nil
}

// afterKilledPin lets the commit of a pin that was killed come to its end, and
// returns the project as it then is.
func afterKilledPin(ctx context.Context, p *project.Project, dryRun bool) (*project.Project, error) {
	path := p.Repo.Admin.Path(adminstate.PinIntent)
	left, err := record.Read[pinIntent](path)
	if err != nil || dryRun {
		return p, nil //nolint:nilerr // An intent that cannot be read counts as absent.
	}
	p.Repo.AwaitChanges(ctx)
	if p, err = project.Open(ctx, p.Repo.Root); err == nil && p.Repo.Head.Commit != left.Commit {
		_ = record.Remove(path)
	}
	return p, err
}

func (p *pinner) path() string { return filepath.Join(p.project.Repo.Root, p.file) }

func (p *pinner) check(ctx context.Context) error {
	repo := p.project.Repo
	if err := repo.NeedWorktree(); err != nil {
		return err
	}
	if err := needJobs(ctx, p.project, p.request.Goal, p.project.Config); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(p.path()); err == nil {
		p.file, _ = filepath.Rel(repo.Root, resolved)
	}
	return repo.NeedNoOperation()
}

// decide fills the intent: from a pin that was killed, or from measurements.
func (p *pinner) decide(ctx context.Context) (*Report, error) {
	report, repo := NewReport(), p.project.Repo
	survey, err := plan.Inspect(ctx, p.project, p.request.Base)
	if err != nil {
		return report, err
	}
	report.Data.Commit, report.Data.DryRun = repo.Head.Commit, p.request.DryRun
	unfinished, _ := record.Read[pinIntent](repo.Admin.Path(adminstate.PinIntent))
	if unfinished.Commit == repo.Head.Commit && bytes.Equal(unfinished.After, survey.Config.Source) && slices.Equal(survey.Tree.Dirty, []string{p.file}) {
		p.intent = unfinished
		return report, nil
	}
	differing := slices.Concat(survey.Tree.Dirty, survey.Tree.Absent)
	if file, _ := survey.Tree.Find(p.file); !file.Indexed && !survey.Tree.IsDirty(p.file) {
		differing = append(differing, p.file)
	}
	if len(differing) > 0 {
		return report, result.Fail(result.DirtyTree, "a limit is pinned to what a commit measures, but the checkout differs from it at %s", text.Names(differing)).
			Next("Commit your changes, then run: git discern standards --pin")
	}
	wanted, err := p.request.Targets(survey.Config)
	if err != nil {
		return report, err
	}
	if report, err = p.measure(ctx, survey, wanted, report); err != nil || report.Data.Plan != nil {
		return report, err
	}
	p.intent = pinIntent{Commit: repo.Head.Commit, Before: survey.Config.Source, After: survey.Config.Source}
	for _, measured := range report.Data.Standards {
		at := slices.IndexFunc(wanted, func(job *config.Job) bool { return job.ShortName() == measured.Name })
		if at < 0 {
			continue
		}
		if limit, moves := tightened(wanted[at].Standard, measured.Value); moves {
			p.intent.Pinned = append(p.intent.Pinned, Pinned{measured.Name, measured.Limit, limit})
			if p.intent.After, err = config.Set(p.intent.After, text.Exact(limit), string(config.StandardJob), measured.Name, "limit"); err != nil {
				return report, err
			}
		}
	}
	return report, nil
}

func (p *pinner) measure(ctx context.Context, survey *plan.Survey, wanted []*config.Job, report *Report) (*Report, error) {
	earlier := receipt.Read(p.project.Repo.Admin, adminstate.MeasurementReceipt)
	if !p.request.Rerun && survey.WhyNotCovering(earlier, p.request.WithDependencies(survey.Config, wanted)) == "" {
		report.Data.Standards, report.Data.Receipt = earlier.Standards, &ReceiptState{Status: Current, Commit: earlier.Commit}
		return report, nil
	}
	report, err := Run(ctx, p.x, p.project, p.request)
	if state := report.Data.Receipt; err == nil && state != nil && state.Status == Withheld {
		err = result.Fail(result.NoReceipt, "nothing was pinned: %s", state.why).Next("%s", state.remedy)
	}
	return report, err
}

// tightened returns the limit that leaves value its margin, if that is stricter.
func tightened(standard *config.Standard, value float64) (limit float64, moves bool) {
	limit = value - standard.Margin
	if standard.Direction == config.Down {
		limit = value + standard.Margin
	}
	if rounded := withoutFloatNoise(limit); standard.Margin != 0 && !standard.Direction.Better(rounded, value) {
		limit = rounded
	}
	return limit, standard.Direction.Better(limit, standard.Limit)
}

func (p *pinner) editAndCommit(ctx context.Context) error {
	repo, intentPath := p.project.Repo, p.project.Repo.Admin.Path(adminstate.PinIntent)
	info, err := os.Stat(p.path())
	if err != nil {
		return err
	}
	if now, err := config.ReadSource(repo.Root); err != nil || !bytes.Equal(now, p.intent.Before) && !bytes.Equal(now, p.intent.After) {
		return result.Fail(result.DirtyTree, "%s was edited meanwhile", config.FileName).Next("Commit it, then run: git discern standards --pin")
	}
	if err := record.Write(intentPath, p.intent); err != nil {
		return err
	}
	if err := atomicfile.Write(p.path(), p.intent.After, info.Mode().Perm()); err != nil {
		return err
	}
	err = repo.CommitOnly(ctx, p.file, "Pin "+p.intent.summary())
	if head, headErr := repo.ReadHead(context.WithoutCancel(ctx)); err == nil || headErr == nil && head.Commit != p.intent.Commit {
		return record.Remove(intentPath)
	}
	if undoErr := atomicfile.Write(p.path(), p.intent.Before, info.Mode().Perm()); undoErr != nil {
		return errors.Join(undoErr, err)
	}
	_ = record.Remove(intentPath)
	return result.Fail(result.CommitFailed, "%s is as it was, because %v", config.FileName, err).
		Next("Mend what stopped the commit, then run: git discern standards --pin")
}

func (i pinIntent) summary() string {
	moves := make([]string, len(i.Pinned))
	for n, pinned := range i.Pinned {
		moves[n] = fmt.Sprintf("%s from %s to %s", pinned.Name, text.Exact(pinned.From), text.Exact(pinned.To))
	}
	return strings.Join(moves, ", ")
}
