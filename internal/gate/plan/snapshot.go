// Package plan decides what has to run: which scopes changed, each job's key,
// and what can be replayed. It runs no project command and writes nothing.
package plan

import (
	"context"
	"runtime"
	"sync"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/cache"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/toolchain"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Snapshot is the facts that a plan rests on, as they stood at one moment.
type Snapshot struct {
	// Project is the worktree that supplies the environment and the toolchain.
	Project *project.Project
	// Config and Tree are that worktree's, or those of a commit.
	Config *config.Config
	Tree   *snapshot.Tree
	// Files reads from Tree.
	Files detect.Files
	Keys  *key.Maker
	// Local has the worktree's local files or, for a commit, those of a fresh checkout.
	Local *local.Files
	// Digests remembers what was hashed. Whoever may write saves it.
	Digests *digests.Memo
	// Cache is the repository's own passes and failures.
	Cache cache.Local
	// Install is what the worktree's installs were made for. A commit has none.
	Install install.Record
	// Base is empty if there is none.
	Base git.ID
	// TrunkTip is what Base was worked out from, unless it was given.
	TrunkTip git.ID

	// Sharing reads the trunk's policy, on the first call.
	Sharing func() (*trust.Policy, error)
	// Among narrows the files that jobs are handed to these sorted paths, unless it is nil.
	Among []string
	// Staging is set if the snapshot is of the index.
	Staging *Staging

	isCommit bool
	// hasLapsedSkips says that the scopes which the worktree's receipt skipped need another look.
	hasLapsedSkips bool
	outputSets     func() map[config.JobID]*outputs.Set
	// baseConfig reads discern.toml from Base, on the first call.
	baseConfig func() (weakening.Base, error)
}

// ScanOptions say what is already known, or will be needed.
type ScanOptions struct {
	// Base replaces the merge base with the trunk.
	Base git.ID
	// Receipt is the worktree's, if it has one. It remembers a merge base.
	Receipt *receipt.Receipt
	// ForReview reads the base's config while the tree is scanned.
	ForReview bool
	// NamesOnly reads no untracked file, for a caller that makes no keys.
	NamesOnly bool
}

func newSnapshot(ctx context.Context, p *project.Project, files detect.Files) *Snapshot {
	return &Snapshot{
		Project: p, Config: p.Config, Files: files, Digests: digests.Open(p.Repo.Admin), Cache: cache.Open(p.Repo.Admin),
		Sharing: sync.OnceValues(func() (*trust.Policy, error) { return trust.Read(ctx, p) }),
	}
}

// Scan takes the snapshot of a worktree. If its packages cannot be read, the
// snapshot comes with the error, and has no step for any.
func Scan(ctx context.Context, p *project.Project, options ScanOptions) (*Snapshot, error) {
	s := newSnapshot(ctx, p, detect.OnDisk(p.Repo.Root))
	s.Install = install.Read(p.Repo.Admin)
	var tree *snapshot.Tree
	err := parallel.All(
		func() (err error) {
			tree, err = snapshot.ScanWith(ctx, p.Repo, snapshot.Options{NamesOnly: options.NamesOnly, Digests: s.Digests})
			return err
		},
		func() error { return s.findBase(ctx, p.Repo.Head.Commit, options) },
	)
	if err != nil {
		return nil, err
	}
	expanded, err := p.Expand(tree)
	if err == nil {
		s.Config = expanded
	}
	return s.WithTree(tree), err
}

// ScanCommit takes the snapshot of a commit, by its own config, as if p had it checked out.
func ScanCommit(ctx context.Context, p *project.Project, commit, base git.ID) (*Snapshot, error) {
	s := newSnapshot(ctx, p, p.FilesAt(ctx, commit))
	s.isCommit = true
	var tree *snapshot.Tree
	err := parallel.All(
		func() error {
			described, err := p.Objects.Commit(ctx, commit)
			if err == nil {
				tree, err = snapshot.OfCommit(ctx, p.Repo, git.Head{Commit: commit, Tree: described.Tree})
			}
			return err
		},
		func() (err error) {
			s.Config, err = p.ConfigAt(ctx, commit)
			return err
		},
		func() error { return s.findBase(ctx, commit, ScanOptions{Base: base}) },
	)
	if err == nil {
		s.Config, err = p.ExpandCommit(ctx, s.Config, tree)
	}
	if err == nil {
		s.Local, err = s.FreshLocal(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.WithTree(tree), nil
}

func (s *Snapshot) findBase(ctx context.Context, commit git.ID, options ScanOptions) (err error) {
	s.Base = options.Base
	if s.Base == "" && commit != "" {
		if s.Base, s.TrunkTip, err = mergeBase(ctx, s.Project, commit, options.Receipt); err != nil {
			return err
		}
	}
	if s.hasLapsedSkips, err = s.skippedByUngatedBase(ctx, options.Receipt); err != nil {
		return err
	}
	s.baseConfig = sync.OnceValues(func() (weakening.Base, error) {
		source, found, err := s.Project.Objects.File(ctx, s.Base, config.FileName)
		return weakening.Base{Commit: s.Base, Source: source, Found: found}, err
	})
	if options.ForReview && s.Base != "" {
		_, err = s.baseConfig()
	}
	return err
}

func mergeBase(ctx context.Context, p *project.Project, commit git.ID, known *receipt.Receipt) (base, trunkTip git.ID, err error) {
	trunk, err := p.Trunk(ctx)
	if err != nil || trunk.Tip == "" {
		return "", "", err
	}
	if known != nil && known.Commit == commit && known.TrunkTip == trunk.Tip && known.Base != "" {
		return known.Base, trunk.Tip, nil
	}
	base, err = p.Repo.MergeBase(ctx, trunk.Tip, commit)
	return base, trunk.Tip, err
}

// WithTree returns the snapshot for another scan of the same worktree. The
// environment and the toolchain are read anew.
func (s *Snapshot) WithTree(tree *snapshot.Tree) *Snapshot {
	later, repo, ignored := *s, s.Project.Repo, tree.Ignored
	if s.IsInCopy() {
		repo, ignored = s.Staging.Home.Repo, s.Staging.Disk.Ignored
	}
	later.Tree, later.outputSets = tree, later.declareOutputs()
	here := local.In(repo, s.Config, ignored, s.Digests)
	later.Keys = key.NewMaker(key.Source{
		Source: toolchain.Source{Root: repo.Root, Tree: tree, Files: s.Files, Memo: s.Digests, IsCheckout: repo.IsOwnCheckout, IsMadeBySetup: here.IsMadeBySetup},
		Config: s.Config, Linked: repo.IsLinked(), Env: git.ProjectEnv(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Install: s.Install,
		Among: s.Among,
	})
	if tree == s.Tree {
		later.Keys.Inputs = s.Keys.Inputs // What it has hashed still holds.
	}
	if !s.isCommit {
		later.Local = here
	}
	return &later
}

// Subject is some jobs on this snapshot, for a receipt to be held to.
func (s *Snapshot) Subject(jobs []*config.Job) receipt.Subject {
	return receipt.Subject{
		Tree: s.Tree, Base: s.Base, Jobs: jobs, Context: s.Keys.Context, Differing: s.Differing, Honours: s.honours, Distrusted: s.distrusted,
		HasLapsedSkips: s.hasLapsedSkips,
	}
}

// WhyStale says why a gate receipt is not current, or "" if it is. No pass in it expires.
func (s *Snapshot) WhyStale(r *receipt.Receipt) string {
	return r.WhyStale(s.Subject(s.Config.GateJobs()))
}
