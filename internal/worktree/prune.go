package worktree

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/ledger"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

// Prune cleans up after worktrees that vanished and runs that were killed. One
// thing that cannot be cleaned does not stop the rest.
func (m *Manager) Prune(ctx context.Context, p *project.Project) error {
	if !m.DryRun {
		// Of two prunes, the second plans only once the first has ended.
		if err := effect.Probe(p.Repo.Admin.Target(adminstate.PruneLock)); err != nil {
			return err
		}
		held, err := m.Executor.Lock(ctx, p, adminstate.PruneLock)
		if err != nil {
			return err
		}
		defer held.Release()
		m.migrateSaved(ctx, p.Repo.Common())
	}
	// The ledger is read first: a worktree is always listed before its entries exist.
	entries, firstErr := ledger.Read(p.Repo.Admin)
	fleet, err := tasks.ListInPlace(ctx, p)
	if err != nil {
		return err
	}
	var teardowns, parts []effect.Plan
	vanished := map[string]bool{}
	for _, w := range fleet.All[1:] {
		if w.Locked || w.Admin.Worktree == "" || isInOtherHands(w) {
			continue
		}
		var part effect.Plan
		var err error
		if tasks.IsScratch(w) {
			var release func()
			part, release, err = m.planAbandonedScratch(fleet, w.Path)
			defer release()
			vanished[w.Path] = !paths.Exists(w.Path)
		} else if m.wasDeleted(fleet, w) {
			// It may be another command that has just taken the folder away.
			if part, err = m.planVanished(ctx, fleet, w); isInOtherHands(w) {
				continue
			}
			vanished[w.Path], teardowns = true, append(teardowns, m.planTeardown(fleet, w, true))
		}
		parts = append(parts, part)
		firstErr = cmp.Or(firstErr, err)
	}
	expired, err := planExpiry(ctx, p.Repo.Common())
	firstErr = cmp.Or(firstErr, err)
	parts = slices.Concat(teardowns, m.planOrphans(fleet, entries, vanished), parts, []effect.Plan{expired})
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

// isInOtherHands reports whether another command is at work in w, or has removed it.
// A removal keeps its locks until Git no longer lists w, so they are asked first.
func isInOtherHands(w git.Worktree) bool { return isInUse(w) || !w.IsStillListed() }

// wasDeleted reports whether w's folder is gone, and not merely moved. Of one
// that may have been moved, it says how to repair it.
func (m *Manager) wasDeleted(fleet *tasks.Fleet, w git.Worktree) bool {
	if paths.Exists(w.Path) {
		if admin := git.AdminOf(w.Path); admin != "" && !paths.Exists(admin) {
			m.hint("%s still names the repository's former place. Tell Git: git worktree repair", w.Path)
		}
		return false
	}
	if now := movedTo(fleet, w); now != "" {
		m.hint("%s has been moved, so it is spared. Tell Git where it is: git worktree repair %s", w.Path, text.ShellQuote(now))
		return false
	}
	if isElsewhere(w) {
		m.hint("%s has been moved, so it is spared. %s", w.Path, adviseElsewhere(w))
		return false
	}
	if isOutOfSight(fleet, w) {
		m.hint("The folders above %s are gone too, so it may only have been moved, and is spared. If so, run `git worktree repair PATH` "+
			"with its new path. If it was deleted: git discern worktree drop %s", w.Path, text.ShellQuote(tasks.Name(w)))
		return false
	}
	return true
}

// planOrphans destroys the resources whose worktree is gone, newest first.
func (m *Manager) planOrphans(fleet *tasks.Fleet, entries []ledger.Entry, vanished map[string]bool) (parts []effect.Plan) {
	inUse := map[string]bool{}
	for _, w := range fleet.All {
		if vanished[w.Path] {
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
		if tasks.ScratchSlot(begun.Path) < 0 {
			continue
		}
		if held, err := lock.Try("", slotLock(p.Repo.Admin, begun.Path)); err == nil {
			p.Repo.AwaitChanges(ctx)
			(&Scratch{manager: m, fleet: &tasks.Fleet{Project: p}, path: begun.Path}).Close(ctx)
			_ = held.Release()
		}
	}
}

func slotLock(admin adminstate.Dirs, scratch string) string {
	return lock.Slots(admin.Path(adminstate.ScratchSlots), tasks.ScratchSlots)[tasks.ScratchSlot(scratch)]
}

// planAbandonedScratch holds the scratch's slot until release, so that no gate
// moves in meanwhile. A slot that is taken means a live run.
func (m *Manager) planAbandonedScratch(fleet *tasks.Fleet, path string) (plan effect.Plan, release func(), err error) {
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
// only if it has landed.
func (m *Manager) planVanished(ctx context.Context, fleet *tasks.Fleet, w git.Worktree) (effect.Plan, error) {
	plan, u, err := m.planRemoval(ctx, fleet, w, Removal{Landed: landedOnTrunk(ctx, fleet, w), sparesBranch: true})
	if err == nil && u.unlanded && w.Branch != "" {
		m.hint("The branch %s has commits that have not landed, so it stays. Land it with `git discern accept %[2]s`, or delete it with: git branch -D %[2]s",
			w.Branch, text.ShellQuote(w.Branch))
	}
	return plan, err
}
