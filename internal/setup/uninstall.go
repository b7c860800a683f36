package setup

import (
	"context"
	"os"
	"slices"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/staging"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/setup/githooks"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/saved"
	"github.com/git-discern/git-discern/internal/worktree"
	"github.com/git-discern/git-discern/internal/worktree/ledger"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Uninstall removes the hooks, the runtime state, and what is the tools' in
// this worktree's host files. It does not read the config, which may be broken.
func Uninstall(ctx context.Context, repo *git.Repo, dryRun, force bool) (r Report, err error) {
	if err := needIdle(repo); err != nil {
		return r, err
	}
	if err := needNoResources(repo); err != nil {
		return r, err
	}
	if err := needNothingSaved(ctx, repo, dryRun, force); err != nil {
		return r, err
	}
	repo.AwaitChanges(ctx)
	plan, err := githooks.RemovalPlan(ctx, repo)
	if err != nil {
		return r, err
	}
	plan = append(plan, staging.RemovalPlan(repo)...)
	if repo.Root != "" {
		changes, err := hosts.Removal(repo.Root, readOriginals(repo.Admin))
		if err != nil {
			return r, err
		}
		r.Hints = append(r.Hints, hosts.RescueHints(changes)...)
		plan = append(plan, hostEffects(repo.Root, changes, hosts.Folders())...)
	}
	// The common folder goes last: a run that is killed needs its originals again.
	for _, admin := range slices.Backward(repo.AllAdminDirs()) {
		folder := admin.Folder()
		if _, err := os.Lstat(folder); err == nil {
			plan = append(plan, remove(folder, effect.Dir(folder), os.RemoveAll))
		}
	}
	r.DryRun = dryRun
	if err := r.run(ctx, plan); err != nil {
		return r, err
	}
	r.conclude("Uninstalled. The config, the map, the guidance and the notes are kept.", "Nothing to uninstall.")
	return r, nil
}

func needIdle(repo *git.Repo) error {
	holder, busy := locks.HolderOf(repo.Admin, adminstate.LandingLock)
	if !busy {
		holder, busy = locks.HolderOf(repo.Admin, adminstate.WorktreesLock)
	}
	for _, admin := range repo.AllAdminDirs() {
		if !busy {
			holder, busy = locks.LiveRun(admin)
		}
	}
	if busy {
		return result.Fail(result.Busy, "%v is under way", holder).Next("Wait for it to end, then run: git discern uninstall")
	}
	if _, err := os.Lstat(repo.Admin.Path(adminstate.LandingIntent)); err == nil {
		return result.Fail(result.Busy, "a landing was cut short, and its record is needed to finish it").
			Next("Run `git discern accept` to finish it, then: git discern uninstall")
	}
	return nil
}

// needNothingSaved keeps the ignored files of removed worktrees, which may be the only copies.
func needNothingSaved(ctx context.Context, repo *git.Repo, dryRun, force bool) error {
	if !dryRun {
		// Otherwise the refs that an earlier release saved would keep such files for good.
		if _, err := worktree.MigrateSaved(ctx, repo.Common()); err != nil {
			return err
		}
	}
	folders := saved.Folders(repo.Admin)
	if len(folders) == 0 || force {
		return nil
	}
	return result.Fail(result.UnlandedWork, "files of removed worktrees are saved in %s", text.Names(folders)).
		Next("See them with `git discern worktree saved`, and copy out what you want. " +
			"Then delete them too with: git discern uninstall --force")
}

// needNoResources keeps the ledger, which alone knows how to destroy them.
func needNoResources(repo *git.Repo) error {
	entries, err := ledger.Read(repo.Admin)
	if err != nil || len(entries) == 0 {
		return err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name + " of " + entry.Worktree
	}
	return result.Fail(result.ProvisionedResources, "the ledger still holds %s: %s", text.Count(len(names), "resource"), text.Names(names)).
		Next("Destroy them with `git discern worktree drop` or `git discern worktree prune`, then run: git discern uninstall")
}
