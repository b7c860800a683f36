package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gitobj"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// errErasedMeanwhile says that another command has left an erase nothing to do.
var errErasedMeanwhile = errors.New("the worktree has been removed already")

// planErase removes a worktree, and then its branch. Its first act is to rename
// the checkout, so a kill leaves all of it or none.
//
// secure, if not nil, first makes the work safe. One lock covers that and the
// removal, or of two that share a commit each could leave it to the other.
func (m *Manager) planErase(fleet *tasks.Fleet, begun *intent, secure func(context.Context) error) effect.Plan {
	common := fleet.Project.Repo.Common()
	adminDir := filepath.Join(common.LinkedAdminParent(), begun.AdminName)
	targets := append(common.WriteTargets(), common.Admin.Target(adminstate.WorktreeIntents))
	for _, dir := range []string{begun.Path, filepath.Dir(begun.Path), adminDir, filepath.Dir(adminDir)} {
		if paths.IsDir(dir) {
			targets = append(targets, effect.Dir(dir))
		}
	}
	summary := "remove the worktree " + begun.Path
	if begun.Branch != "" {
		summary += " and the branch " + begun.Branch
	}
	wasThere := paths.Exists(begun.Path)
	return effect.Plan{{Summary: summary, Targets: targets, Apply: func(ctx context.Context) error {
		if !wasThere && paths.Exists(begun.Path) {
			return nil // It came after the plan was made, so nobody has looked at what it holds.
		}
		if checkout := git.CheckoutOf(adminstate.Dirs{Worktree: adminDir}); checkout == begun.Path {
			proc.EndServers(proc.MarkOf(adminDir))
		}
		interruptible, ctx := ctx, context.WithoutCancel(ctx)
		err := m.underWorktreesLock(ctx, common, func() error {
			if secure != nil {
				if err := secure(interruptible); err != nil {
					return err
				}
			}
			if err := begun.begin(common.Admin).Apply(ctx); err != nil {
				return err
			}
			if err := begun.unregister(adminDir); err != nil {
				return err
			}
			return begun.deleteBranch(ctx, common)
		})
		if errors.Is(err, errErasedMeanwhile) {
			return nil
		} else if err != nil {
			return err
		}
		if err := tempdir.RemoveAll(begun.trash()); err != nil {
			return err
		}
		_ = m.underWorktreesLock(ctx, common, func() error {
			removeEmptyRoot(fleet)
			return nil
		})
		return begun.end(common.Admin).Apply(ctx)
	}}}
}

// deleteBranch spares a branch that has moved since the worktree was looked at.
func (i intent) deleteBranch(ctx context.Context, repo *git.Repo) error {
	if i.Branch == "" || i.Commit == "" {
		return nil
	}
	ref := git.BranchRefs + i.Branch
	if refs, _ := gitobj.New(repo).Refs(ctx, ref); refs[ref].ID != i.Commit {
		return nil
	}
	return repo.DeleteBranch(ctx, i.Branch, i.Commit)
}

// trash is where the checkout lies while its files are being deleted.
func (i intent) trash() string {
	return filepath.Join(filepath.Dir(i.Path), ".discern-removing-"+strings.TrimPrefix(filepath.Base(i.Path), "."))
}

func (i intent) unregister(adminDir string) error {
	if paths.Exists(i.Path) {
		if err := tempdir.RemoveAll(i.trash()); err != nil {
			return err
		}
		if err := os.Rename(i.Path, i.trash()); err != nil {
			return err
		}
	}
	// After a kill, a later worktree may have taken the admin directory's name.
	checkout := git.CheckoutOf(adminstate.Dirs{Worktree: adminDir})
	isAnothers := checkout != "" && checkout != i.Path
	if i.AdminName == "" || isAnothers {
		return nil
	}
	// Without this file, Git no longer lists the worktree.
	_ = os.Remove(filepath.Join(adminDir, "gitdir"))
	err := tempdir.RemoveAll(adminDir)
	_ = os.Remove(filepath.Dir(adminDir))
	return err
}

// planResumed finishes a removal that was killed after the checkout was gone.
// While the checkout is there, it has to be looked at anew, so there is no plan.
func (m *Manager) planResumed(ctx context.Context, fleet *tasks.Fleet, begun intent) effect.Plan {
	if paths.Exists(begun.Path) {
		return nil
	}
	fleet.Project.Repo.AwaitChanges(ctx)
	if len(fleet.On(begun.Branch)) > 0 {
		begun.Branch = ""
	}
	return m.planErase(fleet, &begun, nil)
}

// FinishRemoval completes the removal of the worktree at path, if a kill cut
// one short.
func (m *Manager) FinishRemoval(ctx context.Context, fleet *tasks.Fleet, path string) (finished bool, err error) {
	begun, _ := record.Read[intent](intentPath(fleet.Project.Repo.Admin, path))
	if !begun.Removing {
		return false, nil
	}
	plan := m.planResumed(ctx, fleet, begun)
	return plan != nil, m.run(ctx, plan)
}
