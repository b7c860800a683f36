// Package pin tightens the limits of standards to what a commit measures.
package pin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// A pinIntent is stored before the config is edited, so that after a kill the
// next pin can tell its own edit from the user's.
type pinIntent struct {
	Commit git.ID         `json:"commit"`
	Before []byte         `json:"before"`
	After  []byte         `json:"after"`
	Pinned []standard.Pin `json:"pinned"`
}

type pinner struct {
	gate    *gate.Gate
	project *project.Project
	request gate.Request
	// file is the config's path from the root, past any symlink.
	file   string
	intent pinIntent
}

// Run moves each improved limit to its measured value, and commits the config.
func Run(ctx context.Context, g *gate.Gate, p *project.Project, request gate.Request) (*gate.Report, error) {
	p, err := afterKilledPin(ctx, p, request.DryRun)
	if err != nil {
		return gate.NewReport(), err
	}
	pin := &pinner{gate: g, project: p, request: request, file: config.FileName}
	if err := pin.check(ctx); err != nil {
		return gate.NewReport(), err
	}
	effects := effect.Plan{{
		Targets: append(p.Repo.WriteTargets(), effect.File(pin.path()), p.Repo.Admin.Target(adminstate.PinIntent)),
		Apply:   pin.editAndCommit,
	}}
	if !request.DryRun {
		_, err := effect.ProbeReceipts(p.Repo.Admin)
		if err == nil {
			err = effects.Probe()
		}
		if err != nil {
			denied := gate.NewReport()
			denied.Data.FailedStage = string(result.WriteAccess)
			return denied, err
		}
		if err := atomicfile.RemoveLeftovers(pin.path()); err != nil {
			return gate.NewReport(), err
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
	if err := p.request.NeedJobs(ctx, p.project, p.project.Config); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(p.path()); err == nil {
		p.file, _ = filepath.Rel(repo.Root, resolved)
	}
	return repo.NeedNoOperation()
}

// decide fills the intent: from a pin that was killed, or from measurements.
func (p *pinner) decide(ctx context.Context) (*gate.Report, error) {
	report, repo := gate.NewReport(), p.project.Repo
	s, err := view.Scan(ctx, p.project, view.ScanOptions{Base: p.request.Base})
	if err != nil {
		return report, err
	}
	report.Data.Commit, report.Data.DryRun = repo.Head.Commit, p.request.DryRun
	unfinished, _ := record.Read[pinIntent](repo.Admin.Path(adminstate.PinIntent))
	if unfinished.Commit == repo.Head.Commit && bytes.Equal(unfinished.After, s.Config.Source) && slices.Equal(s.Tree.Dirty, []string{p.file}) {
		p.intent = unfinished
		return report, nil
	}
	differing := slices.Concat(s.Tree.Dirty, s.Tree.Absent)
	if file, _ := s.Tree.Find(p.file); !file.Indexed && !s.Tree.IsDirty(p.file) {
		differing = append(differing, p.file)
	}
	if len(differing) > 0 {
		return report, result.Fail(result.DirtyTree, "a limit is pinned to what a commit measures, but the checkout differs from it at %s", text.Names(differing)).
			Next("Commit your changes, then run: git discern standards --pin")
	}
	wanted, err := p.request.Targets(s.Config)
	if err != nil {
		return report, err
	}
	if report, err = p.measure(ctx, s, report); err != nil || report.Data.Plan != nil {
		return report, err
	}
	p.intent = pinIntent{Commit: repo.Head.Commit, Before: s.Config.Source, After: s.Config.Source}
	for _, measured := range report.Data.Standards {
		at := slices.IndexFunc(wanted, func(job *config.Job) bool { return job.ShortName() == measured.Name })
		if at < 0 {
			continue
		}
		if limit, moves := standard.Tightened(wanted[at].Standard, measured.Value); moves {
			p.intent.Pinned = append(p.intent.Pinned, standard.Pin{Name: measured.Name, From: measured.Limit, To: limit})
			if p.intent.After, err = config.Set(p.intent.After, text.Exact(limit), string(config.StandardJob), measured.Name, "limit"); err != nil {
				return report, err
			}
		}
	}
	return report, nil
}

func (p *pinner) measure(ctx context.Context, s *view.Checkout, report *gate.Report) (*gate.Report, error) {
	earlier := receipt.Read(p.project.Repo.Admin, adminstate.MeasurementReceipt)
	question := plan.Question{Options: plan.Options{Goal: p.request.Goal}}
	if !p.request.Rerun && plan.WhyStale(ctx, s, earlier, question) == "" {
		report.Data.Standards, report.Data.Receipt = earlier.Standards, &gate.ReceiptState{Status: gate.Current, Commit: earlier.Commit}
		return report, nil
	}
	report, err := p.gate.Run(ctx, p.project, p.request)
	if state := report.Data.Receipt; err == nil && state != nil && state.Status == gate.Withheld {
		err = result.Fail(result.NoReceipt, "nothing was pinned: %s", state.Why).Next("%s", state.Remedy)
	}
	return report, err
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
