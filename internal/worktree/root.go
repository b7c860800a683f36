package worktree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// addEffect wraps the adding of a worktree at path.
func (m *Manager) addEffect(fleet *tasks.Fleet, path, summary string, add func(context.Context) error) effect.Effect {
	repo := fleet.Project.Repo
	return effect.Effect{
		Summary: summary,
		Targets: append(repo.WriteTargets(), effect.Dir(repo.LinkedAdminParent()), effect.Dir(filepath.Dir(path))),
		Apply: func(ctx context.Context) error {
			return m.underWorktreesLock(ctx, repo, func() error {
				if err := makeRoot(ctx, fleet); err != nil {
					return err
				}
				return add(ctx)
			})
		},
	}
}

const ignoreAll = "# git discern keeps worktrees here.\n*\n"

// makeRoot hides a root that lies inside a checkout, which it would make dirty.
func makeRoot(ctx context.Context, fleet *tasks.Fleet) error {
	root := fleet.Root()
	if paths.Exists(root) {
		return nil
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	fleet.Project.Repo.ShareFolder(ctx, root)
	if !paths.Below(root, fleet.Home()) {
		return nil
	}
	return os.WriteFile(filepath.Join(root, ".gitignore"), []byte(ignoreAll), 0o666)
}

// removeEmptyRoot takes away what makeRoot made, once nothing else is in it.
func removeEmptyRoot(fleet *tasks.Fleet) {
	marker := filepath.Join(fleet.Root(), ".gitignore")
	if entries, _ := os.ReadDir(fleet.Root()); len(entries) == 1 {
		if content, _ := os.ReadFile(marker); string(content) == ignoreAll {
			_ = os.Remove(marker)
		}
	}
	if fleet.Project.Config.Worktree.Root == "" || paths.Below(fleet.Root(), fleet.Home()) {
		_ = os.Remove(fleet.Root())
	}
}
