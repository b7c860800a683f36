package worktree

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/install"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Scratch is a worktree that holds nobody's work. Its path is stable, so
// that build caches hit; commands that overlap get the next one along.
type Scratch struct {
	manager *Manager
	fleet   *tasks.Fleet
	path    string
	held    *locks.Held
	repo    *git.Repo
}

// NewScratch makes a scratch worktree, in place of one that a kill left.
// Close it even after an error.
func (m *Manager) NewScratch(ctx context.Context, p *project.Project, commit git.ID) (s *Scratch, err error) {
	s = &Scratch{manager: m}
	if s.fleet, err = tasks.List(ctx, p); err != nil {
		return s, err
	}
	add := m.addEffect(s.fleet, filepath.Join(s.fleet.Root(), tasks.ScratchPrefix), "", func(ctx context.Context) (err error) {
		s.repo, err = p.Repo.AddEmptyWorktree(ctx, s.path, commit)
		return err
	})
	return s, m.run(ctx, effect.Plan{{
		Targets: []adminstate.Target{p.Repo.Admin.Target(adminstate.ScratchSlots)},
		Apply:   s.takePath,
	}, add})
}

// takePath takes the first free slot whose path is free too. Where repositories
// share a worktree.root, a folder there may be another one's scratch.
func (s *Scratch) takePath(ctx context.Context) (err error) {
	repo := s.fleet.Project.Repo
	request := locks.Request{Admin: repo.Admin, Entry: adminstate.ScratchSlots, Slots: tasks.ScratchSlots, Dir: repo.Dir()}
	if s.held, err = s.manager.Executor.Locks.Take(ctx, request); err != nil {
		return err
	}
	s.path = filepath.Join(s.fleet.Root(), tasks.ScratchPrefix+strconv.Itoa(s.held.Slot))
	if paths.Exists(intentPath(repo.Admin, s.path)) {
		repo.AwaitChanges(ctx)
	}
	if err := s.clear(ctx); err != nil {
		return err
	}
	if !paths.Exists(s.path) {
		return intent{Path: s.path}.begin(repo.Admin).Apply(ctx)
	}
	if s.held.Slot == tasks.ScratchSlots-1 {
		return result.Fail(result.Busy, "%s and the paths before it are taken", s.path).Next("Give this repository a worktree.root of its own.")
	}
	defer s.held.Release()
	s.path = ""
	return s.takePath(ctx)
}

// Hold makes the scratch a complete, ready checkout of commit.
func (s *Scratch) Hold(ctx context.Context, commit git.ID) (*project.Project, error) {
	if err := s.repo.ForceCheckout(ctx, commit); err != nil {
		return nil, err
	}
	p, err := project.Open(ctx, s.path)
	if err != nil {
		return nil, err
	}
	s.manager.isInScratch = true
	defer func() { s.manager.isInScratch = false }()
	if err := s.manager.Ensure(ctx, p, ""); err != nil {
		return p, err
	}
	err = s.manager.run(ctx, s.manager.planInstall(p, install.Detected(p.Config, detect.OnDisk(s.path))))
	// Where a config names the jobs and no install, they may well need none.
	if result.Is(err, result.LifecycleFailed) && !p.Config.Detected {
		return p, nil
	}
	return p, err
}

// Close removes the scratch and its resources, also after an interrupt.
func (s *Scratch) Close(ctx context.Context) {
	defer s.held.Release()
	if err := s.clear(context.WithoutCancel(ctx)); err != nil {
		s.manager.hint("The scratch worktree %s could not be cleared away (%v). Run: git discern worktree prune", s.path, err)
	}
}

func (s *Scratch) clear(ctx context.Context) error {
	if s.path == "" {
		return nil
	}
	fleet, err := tasks.List(ctx, s.fleet.Project)
	if err != nil {
		return err
	}
	plan, err := s.manager.planScratchRemoval(fleet, s.path)
	if err != nil {
		return err
	}
	return plan.Apply(ctx)
}

// planScratchRemoval goes on past a resource that cannot be destroyed: the
// ledger keeps that for prune, and it must not block every later gate.
func (m *Manager) planScratchRemoval(fleet *tasks.Fleet, path string) (effect.Plan, error) {
	w, registered := fleet.At(path)
	begun := intent{Removing: true, Path: path}
	if !registered || w.Admin.Worktree == "" {
		left, err := record.Read[intent](intentPath(fleet.Project.Repo.Admin, path))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		if git.AdminDirAt(path) != "" && !fleet.Project.Repo.IsOwnCheckout(path) {
			return effect.Plan{begun.end(fleet.Project.Repo.Admin)}, nil // Another repository got there first.
		}
		begun.AdminName = left.AdminName
		return m.planErase(fleet, &begun, nil), nil
	}
	if !tasks.IsScratch(w) {
		return nil, nil
	}
	destroy, err := m.planDestroy(fleet.Project, w)
	for i, each := range destroy {
		destroy[i].Apply = func(ctx context.Context) error {
			if err := each.Apply(ctx); err != nil {
				m.hint("%v. Try again with: git discern worktree prune", err)
			}
			return nil
		}
	}
	begun.AdminName = filepath.Base(w.Admin.Worktree)
	return slices.Concat(m.planTeardown(fleet, w, true), destroy, m.planErase(fleet, &begun, nil)), err
}
