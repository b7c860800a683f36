package worktree

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/run/identity"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/worktree/ledger"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Dropped is the `data` of worktree drop.
type Dropped struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// SavedRefs hold what would have been lost, and SavedRef is the first.
	SavedRef  string   `json:"saved_ref,omitempty"`
	SavedRefs []string `json:"saved_refs"`
	// Home is a folder that is still there.
	Home string `json:"home,omitempty"`
}

// Drop removes the named worktree, or p's own, with its resources and branch.
func (m *Manager) Drop(ctx context.Context, p *project.Project, name string, force bool) (*Dropped, error) {
	fleet, err := tasks.ListInPlace(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, begun := range readIntents(p.Repo.Admin) {
		if begun.Removing && fleet.Means(name, begun.Branch, begun.Path) {
			if plan := m.planResumed(ctx, fleet, begun); plan != nil {
				return &Dropped{Path: begun.Path, Branch: begun.Branch, SavedRefs: []string{}}, m.run(ctx, plan)
			}
		}
	}
	w := fleet.Here()
	if name != "" {
		if w, err = fleet.Find(name); err != nil {
			return nil, err
		}
	}
	return m.Remove(ctx, fleet, w, Removal{Force: force, Landed: landedOnTrunk(ctx, fleet, w)})
}

// landedOnTrunk is the Landed of a removal that follows no landing.
func landedOnTrunk(ctx context.Context, fleet *tasks.Fleet, w git.Worktree) func(git.ID) (bool, error) {
	return func(commit git.ID) (bool, error) {
		w.Commit = commit
		return fleet.IsLanded(ctx, w)
	}
}

// A Removal says what may go with a worktree.
type Removal struct {
	// Landed says whether the trunk has a commit's changes.
	Landed func(git.ID) (bool, error)
	// Force also gives up unfinished work, and has the commits that are saved kept for good.
	Force bool
	// sparesBranch leaves a branch that has not landed, in place of refusing.
	sparesBranch bool
	// FollowsLanding says that nobody is shown the plan.
	FollowsLanding bool
	// looksOnce leaves out the look before the plan is made.
	looksOnce bool
}

// planRemoval is the one way in which a task's worktree goes: what exists only
// there is saved first, or it stays. It looks now, so as to refuse early, and
// again just before the files go.
func (m *Manager) planRemoval(ctx context.Context, fleet *tasks.Fleet, w git.Worktree, removal Removal) (effect.Plan, *unsavedWork, error) {
	inspect := func(ctx context.Context) (*unsavedWork, error) {
		u, err := findUnsaved(ctx, fleet, w, removal)
		if err != nil {
			return nil, err
		}
		if err := u.needSavable(); err != nil || u.unfinished() == "" || removal.Force || removal.sparesBranch {
			return u, err
		}
		return nil, result.Fail(result.UnlandedWork, "%s holds %s", w.Path, u.unfinished()).
			Next("Land the work with `git discern accept`, or save it under a ref and drop it with: git discern worktree drop --force %s",
				text.ShellQuote(tasks.Name(w)))
	}
	u := &unsavedWork{branch: w.Branch}
	if !removal.looksOnce {
		var err error
		if u, err = inspect(ctx); err != nil {
			return nil, nil, err
		}
	}
	common := fleet.Project.Repo.Common()
	begun := &intent{Removing: true, Path: w.Path, AdminName: filepath.Base(w.Admin.Worktree), Branch: u.branch}
	plan := m.planErase(fleet, begun, func(ctx context.Context) error {
		if !w.IsStillListed() && !paths.Exists(w.Path) {
			return errErasedMeanwhile
		}
		u, err := inspect(ctx)
		if err != nil {
			return err
		}
		begun.Branch, begun.Commit = u.branch, u.head
		if err := m.rescue(ctx, common, u, removal.Force); err != nil {
			return err
		}
		w.Commit = u.head
		return u.recordEnd(ctx, fleet, w)
	})
	if summary := u.rescueSummary(common); summary != "" {
		erase := plan[0].Summary
		plan[0].Preview = func(context.Context) ([]string, error) { return []string{summary, erase}, nil }
	}
	return plan, u, nil
}

// RemoveBranch deletes a landed branch that has no worktree, after saving the
// commits that only it holds.
func (m *Manager) RemoveBranch(ctx context.Context, fleet *tasks.Fleet, branch string, commit git.ID) error {
	repo := fleet.Project.Repo
	return m.underWorktreesLock(ctx, repo, func() error {
		u := &unsavedWork{name: branch, head: commit, branch: branch}
		if err := u.findCommits(ctx, repo, nil); err != nil {
			return err
		}
		if err := m.rescue(ctx, repo, u, false); err != nil {
			return err
		}
		if err := u.recordEnd(ctx, fleet, git.Worktree{Branch: branch, Commit: commit}); err != nil {
			return err
		}
		return repo.DeleteBranch(ctx, branch, commit)
	})
}

// recordEnd tells the tasks that build on a branch of its end, if it goes.
func (u *unsavedWork) recordEnd(ctx context.Context, fleet *tasks.Fleet, w git.Worktree) error {
	switch {
	case u.branch == "" || u.head == "":
		return nil
	case u.unlanded:
		return fleet.RecordEnd(ctx, w, "")
	}
	return fleet.RecordEnd(ctx, w, fleet.Trunk.Tip)
}

// Remove runs w's teardown, destroys its resources, and removes it and its branch.
func (m *Manager) Remove(ctx context.Context, fleet *tasks.Fleet, w git.Worktree, removal Removal) (*Dropped, error) {
	if err := needRemovable(fleet, w); err != nil {
		return nil, err
	}
	if isElsewhere(w) && !removal.Force {
		return nil, result.Fail(result.GitFailed, "%s has been moved", w.Path).Next("%s", adviseElsewhere(w))
	}
	destroy, err := m.planDestroy(fleet.Project, w)
	if err != nil {
		return nil, err
	}
	teardown := m.planTeardown(fleet, w, removal.Force)
	// What cannot be taken back must not be done to a worktree that then has to stay.
	hasSummary := func(each effect.Effect) bool { return each.Summary != "" }
	removal.looksOnce = removal.FollowsLanding && !slices.ContainsFunc(slices.Concat(teardown, destroy), hasSummary)
	erase, _, err := m.planRemoval(ctx, fleet, w, removal)
	if err != nil {
		return nil, err
	}
	var taken []*locks.Held
	defer func() {
		for _, held := range taken {
			held.Release()
		}
	}()
	occupy := effect.Effect{Apply: func(ctx context.Context) error {
		for _, entry := range []adminstate.Entry{adminstate.LifecycleLock, adminstate.GateLock} {
			held, err := m.Executor.Locks.Take(ctx, locks.Request{Admin: w.Admin, Entry: entry, Dir: w.Path, NoWait: true})
			if err != nil {
				return err
			}
			taken = append(taken, held)
		}
		return nil
	}}
	earlier := len(m.Saved)
	err = m.run(ctx, slices.Concat(effect.Plan{occupy}, teardown, destroy, erase))
	dropped := &Dropped{Path: w.Path, Branch: w.Branch, SavedRefs: []string{}, Home: cmp.Or(fleet.Home(), fleet.All[0].Path)}
	for _, saved := range m.Saved[earlier:] {
		if saved.Ref != "" {
			dropped.SavedRef, dropped.SavedRefs = cmp.Or(dropped.SavedRef, saved.Ref), append(dropped.SavedRefs, saved.Ref)
		}
	}
	return dropped, err
}

func needRemovable(fleet *tasks.Fleet, w git.Worktree) error {
	const seeAll = "Name a task's worktree; `git discern status --all` lists them."
	switch holder, live := locks.LiveRun(w.Admin); {
	case w.Main:
		return result.Fail(result.OnTrunk, "%s is the main checkout", w.Path).Next(seeAll)
	case w.Branch == fleet.Trunk.Name:
		return result.Fail(result.OnTrunk, "%s is the trunk's worktree", w.Path).Next(seeAll)
	case w.Admin.Worktree == "" || !tasks.IsPresent(w) && paths.Exists(w.Path):
		return result.Fail(result.GitFailed, "Git has lost its link to %s", w.Path).Next("Mend it with: git worktree repair")
	case w.Locked:
		return result.Fail(result.Busy, "%s is locked", w.Path).Next("If it is no longer needed: git worktree unlock %s", text.ShellQuote(w.Path))
	case live:
		return result.Fail(result.Busy, "%v is under way", holder).Next("Wait for it to end, then run the command again.")
	}
	if now := movedTo(fleet, w); now != "" {
		return result.Fail(result.GitFailed, "%s has been moved to %s", w.Path, now).Next("Tell Git: git worktree repair %s", text.ShellQuote(now))
	}
	for _, other := range fleet.All {
		if paths.Below(other.Path, w.Path) && (other.Main || tasks.IsPresent(other)) {
			return result.Fail(result.Busy, "%s lies inside %s", other.Path, w.Path).Next("Remove or move that worktree first.")
		}
	}
	return nil
}

// planDestroy destroys w's resources, newest first.
func (m *Manager) planDestroy(p *project.Project, w git.Worktree) (plan effect.Plan, err error) {
	// Only a damaged entry of this worktree's own stands in the way.
	entries, _ := ledger.Read(p.Repo.Admin)
	id, found := identity.Read(w.Admin)
	if found {
		_, err = ledger.Of(p.Repo.Admin, id.Token)
	}
	isLive := map[string]bool{}
	for _, admin := range p.Repo.AllAdminDirs() {
		if each, found := identity.Read(admin); found {
			isLive[each.Token] = true
		}
	}
	for _, entry := range slices.Backward(entries) {
		isOwn := found && entry.Token == id.Token
		// A worktree whose identity was damaged has had more than one token. But
		// one that was moved away from this path still has its own.
		wasOwn := entry.Worktree == w.Path && entry.GC && !isLive[entry.Token]
		if isOwn || wasOwn {
			plan = append(plan, m.destroyEffect(p, entry))
		}
	}
	if found {
		plan = append(plan, effect.Effect{Apply: func(context.Context) error { return ledger.RemoveLeftovers(p.Repo.Admin, id.Token) }})
	}
	return plan, err
}
