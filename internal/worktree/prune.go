package worktree

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree/ledger"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

// Prune cleans up after worktrees that vanished and runs that were killed. One
// thing that cannot be cleaned does not stop the rest.
func (m *Manager) Prune(ctx context.Context, p *project.Project) error {
	// The ledger is read first: a worktree is always listed before its entries exist.
	entries, firstErr := ledger.Read(p.Repo.Admin)
	fleet, err := ListInPlace(ctx, p)
	if err != nil {
		return err
	}
	parts := m.planOrphans(fleet, entries)
	for _, w := range fleet.All[1:] {
		_, live := locks.LiveRun(w.Admin)
		if w.Locked || live || w.Admin.Worktree == "" {
			continue
		}
		var part effect.Plan
		if IsScratch(w) {
			var release func()
			part, release, err = m.planAbandonedScratch(fleet, w.Path)
			defer release()
		} else if !exists(w.Path) {
			part, err = m.planVanished(ctx, fleet, w)
		}
		parts = append(parts, part)
		firstErr = cmp.Or(firstErr, err)
	}
	for _, begun := range readIntents(p.Repo.Admin) {
		if _, registered := fleet.At(begun.Path); !registered && begun.Removing {
			parts = append(parts, m.planResumed(ctx, fleet, begun))
		}
	}
	if !m.DryRun {
		if err := slices.Concat(parts...).Probe(); err != nil {
			return err
		}
	}
	for _, part := range parts {
		firstErr = cmp.Or(firstErr, m.run(ctx, part))
	}
	return firstErr
}

// planOrphans destroys the resources whose worktree is gone, newest first.
func (m *Manager) planOrphans(fleet *Fleet, entries []ledger.Entry) (parts []effect.Plan) {
	inUse := map[string]bool{}
	for _, w := range fleet.All {
		if _, live := locks.LiveRun(w.Admin); !exists(w.Path) && !w.Locked && !live {
			continue
		}
		// A worktree whose identity is damaged may still be using its resources.
		if id, found := identity.Read(w.Admin); found {
			inUse[id.Token] = true
		} else {
			inUse[w.Path] = true
		}
	}
	for _, entry := range slices.Backward(entries) {
		switch {
		case inUse[entry.Token] || inUse[entry.Worktree]:
		case entry.GC:
			parts = append(parts, effect.Plan{m.destroyEffect(fleet.Project, entry)})
		default:
			m.hint("The resource %s of %s has gc = false, so it is spared. Once you have destroyed it, delete %s",
				entry.Name, entry.Worktree, entry.Path(fleet.Project.Repo.Admin))
		}
	}
	return parts
}

// ClearAbandonedScratch removes the scratch worktrees of runs that were killed.
func (m *Manager) ClearAbandonedScratch(ctx context.Context, p *project.Project) {
	for _, begun := range readIntents(p.Repo.Admin) {
		if scratchSlot(begun.Path) < 0 {
			continue
		}
		if held, err := lock.Try("", slotLock(p.Repo.Admin, begun.Path)); err == nil {
			p.Repo.AwaitChanges(ctx)
			(&Scratch{manager: m, fleet: &Fleet{Project: p}, path: begun.Path}).Close(ctx)
			_ = held.Release()
		}
	}
}

func slotLock(admin adminstate.Dirs, scratch string) string {
	return lock.Slots(admin.Path(adminstate.ScratchSlots), scratchSlots)[scratchSlot(scratch)]
}

// planAbandonedScratch holds the scratch's slot until release, so that no gate
// moves in meanwhile. A slot that is taken means a live run.
func (m *Manager) planAbandonedScratch(fleet *Fleet, path string) (plan effect.Plan, release func(), err error) {
	slot := slotLock(fleet.Project.Repo.Admin, path)
	release, isLive := m.holdSlot(slot)
	if isLive {
		return nil, release, nil
	}
	plan, err = m.planScratchRemoval(fleet, path)
	return plan, release, err
}

// holdSlot only looks in a dry run. Where no lock can be made, the plan's own
// probe decides.
func (m *Manager) holdSlot(slot string) (release func(), isLive bool) {
	if m.DryRun {
		_, isLive, _ = lock.Holder(slot)
		return func() {}, isLive
	}
	held, err := lock.Try("", slot)
	if err != nil {
		return func() {}, errors.Is(err, lock.ErrBusy)
	}
	return func() { _ = held.Release() }, false
}

// planVanished forgets a worktree whose folder was deleted. Its branch goes
// only if it has landed, and commits that nothing else holds are saved.
func (m *Manager) planVanished(ctx context.Context, fleet *Fleet, w git.Worktree) (plan effect.Plan, err error) {
	u, err := fleet.inspect(ctx, w, func(commit git.ID) (bool, error) { return fleet.IsLanded(ctx, commit) })
	if err != nil {
		return nil, err
	}
	begun := intent{Removing: true, Path: w.Path, AdminName: filepath.Base(w.Admin.Worktree), Commit: w.Commit}
	if !u.unlanded && w.Branch != fleet.Trunk.Name && len(fleet.On(w.Branch)) == 0 {
		begun.Branch = w.Branch
	} else if u.unlanded && w.Branch != "" {
		m.hint("The branch %s has commits that have not landed, so it stays. Land it with `git discern accept %[2]s`, or delete it with: git branch -D %[2]s",
			w.Branch, text.ShellQuote(w.Branch))
	}
	isOnNoBranch := u.unlanded && w.Branch == ""
	if isOnNoBranch || len(u.inner) > 0 {
		common, ref := fleet.Project.Repo.Common(), rescueRef(w)
		plan = effect.Plan{{Summary: "save the commits of " + w.Path + " under " + ref, Targets: common.WriteTargets(), Apply: func(ctx context.Context) error {
			_, err := u.rescue(ctx, common, ref)
			return err
		}}}
	}
	return append(plan, m.planErase(fleet, &begun)...), nil
}
