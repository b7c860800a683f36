// Package plan decides what has to run: whether a receipt is current, which
// scopes changed, each job's key, and what can be replayed. It runs no project
// command and writes nothing.
package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-discern/git-discern/internal/config"
	"github.com/git-discern/git-discern/internal/detect"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/group"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/receipt"
	"github.com/git-discern/git-discern/internal/store"
	"github.com/git-discern/git-discern/internal/text"
	"github.com/git-discern/git-discern/internal/treestate"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Survey is the facts that a plan rests on.
type Survey struct {
	// Project is the worktree that supplies the environment and the toolchain.
	Project *project.Project
	// Config and Tree are that worktree's, or those of a commit.
	Config *config.Config
	Tree   *treestate.Snapshot
	// Files reads from Tree.
	Files detect.Files
	// Base is empty if there is none.
	Base git.ID
	// TrunkTip is what Base was worked out from, unless it was given.
	TrunkTip git.ID
	// Receipt is the worktree's gate receipt, current or not.
	Receipt *receipt.Receipt

	contexts   *contexts
	baseConfig *baseConfig
	inputs     *inputs
}

// Inspect surveys a worktree. An empty base means the merge base with the trunk.
func Inspect(ctx context.Context, p *project.Project, base git.ID) (*Survey, error) {
	return inspect(ctx, p, base, false)
}

// InspectForReview is Inspect that meanwhile reads what Review will need.
func InspectForReview(ctx context.Context, p *project.Project, base git.ID) (*Survey, error) {
	return inspect(ctx, p, base, true)
}

func inspect(ctx context.Context, p *project.Project, base git.ID, forReview bool) (*Survey, error) {
	s := &Survey{Project: p, Config: p.Config, Files: detect.OnDisk(p.Repo.Root), Base: base}
	return s, group.All(
		func() error {
			tree, err := treestate.Take(ctx, p.Repo)
			s.Tree = tree
			return err
		},
		func() error {
			s.Receipt = receipt.Read(p.Repo.Admin, adminstate.GateReceipt)
			if err := s.findBase(ctx, p.Repo.Head.Commit); err != nil || !forReview {
				return err
			}
			return s.readBaseConfig(ctx)
		},
	)
}

// InspectCommit surveys a commit by its own config, as if p had it checked out.
func InspectCommit(ctx context.Context, p *project.Project, commit, base git.ID) (*Survey, error) {
	s := &Survey{Project: p, Files: p.FilesAt(ctx, commit), Base: base}
	return s, group.All(
		func() error {
			described, err := p.Objects.Commit(ctx, commit)
			if err == nil {
				s.Tree, err = treestate.OfCommit(ctx, p.Repo, git.Head{Commit: commit, Tree: described.Tree})
			}
			return err
		},
		func() (err error) {
			s.Config, err = p.ConfigAt(ctx, commit)
			return err
		},
		func() error { return s.findBase(ctx, commit) },
	)
}

func (s *Survey) findBase(ctx context.Context, commit git.ID) error {
	if s.Base != "" || commit == "" {
		return nil
	}
	found, err := s.Project.Trunk(ctx)
	if err != nil || found.Tip == "" {
		return err
	}
	s.TrunkTip = found.Tip
	if r := s.Receipt; r != nil && r.Commit == commit && r.TrunkTip == found.Tip && r.Base != "" {
		s.Base = r.Base
		return nil
	}
	s.Base, err = s.Project.Repo.MergeBase(ctx, found.Tip, commit)
	return err
}

// Of returns the survey as it stands for a later look at the worktree. The
// environment and toolchain are read anew.
func (s *Survey) Of(tree *treestate.Snapshot) *Survey {
	later := *s
	later.Tree, later.contexts, later.inputs = tree, nil, nil
	return &later
}

// Context is a job's key without the files that it reads.
func (s *Survey) Context(job *config.Job) store.Parts {
	if s.contexts == nil {
		s.contexts = newContexts(s)
	}
	return s.contexts.of(job)
}

// WhyStale says why a gate receipt is not current, or "" if it is.
func (s *Survey) WhyStale(r *receipt.Receipt) string {
	if why := s.WhyNotCovering(r, s.Config.Jobs); why != "" {
		return why
	}
	switch {
	case len(r.Jobs) != len(s.Config.Jobs):
		return "a job was removed"
	case r.Base != s.Base:
		return "the base has changed"
	}
	return ""
}

// WhyNotCovering says why a receipt does not speak for these jobs on this
// tree, or "" if it does.
func (s *Survey) WhyNotCovering(r *receipt.Receipt, jobs []*config.Job) string {
	switch {
	case r == nil:
		return "there is none"
	case r.Commit != s.Tree.Head.Commit:
		return fmt.Sprintf("it is for %s, and HEAD has moved", r.Commit.Short())
	case !s.Tree.IsClean():
		return "there are uncommitted changes: " + text.Names(s.Tree.Dirty)
	case !s.Tree.IsExact():
		return "the checkout leaves out " + text.Names(s.Tree.Absent)
	}
	covered := make(map[string]store.Parts, len(r.Jobs))
	for _, job := range r.Jobs {
		covered[job.Name] = job.Context
	}
	for _, job := range jobs {
		parts, found := covered[job.Name]
		if !found {
			return job.Name + " is new"
		}
		if changed := changedParts(parts, s.Context(job)); len(changed) > 0 {
			return fmt.Sprintf("%s changed for %s", text.Names(changed), job.Name)
		}
		isJudgedAsNow := func(m receipt.Measurement) bool { return m == Judge(job, m.Value) }
		if job.Standard != nil && !slices.ContainsFunc(r.Standards, isJudgedAsNow) {
			return "the limit changed for " + job.Name
		}
	}
	return ""
}

// Judge holds a value to a standard's limit.
func Judge(job *config.Job, value float64) receipt.Measurement {
	standard, verdict := job.Standard, receipt.Held
	if standard.Direction.Better(value, standard.Limit) {
		verdict = receipt.Better
	} else if value != standard.Limit {
		verdict = receipt.Worse
	}
	return receipt.Measurement{
		Name: job.ShortName(), Value: value, Limit: standard.Limit, Direction: string(standard.Direction), Verdict: verdict,
	}
}
