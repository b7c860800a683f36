package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/worktree/tasks"
)

// A submodule is one that has to be set up, or moved to its commit.
type submodule struct {
	git.Submodule
	commit git.ID
	// sources are other worktrees' copies of it. Nothing is fetched from afar.
	sources []string
}

func (m *Manager) planSubmodules(ctx context.Context, fleet *tasks.Fleet, repo *git.Repo, previous git.ID) (effect.Plan, error) {
	var parents []string
	for _, admin := range repo.AllAdminDirs() {
		parents = append(parents, admin.Worktree)
	}
	pending, err := pendingSubmodules(ctx, repo, parents, fleet.Home(), previous)
	if err != nil || len(pending) == 0 {
		return nil, err
	}
	paths, targets := make([]string, len(pending)), repo.WriteTargets()
	for i, module := range pending {
		paths[i] = module.Path
		targets = append(targets, effect.Dir(filepath.Join(repo.Root, module.Path)))
	}
	return effect.Plan{{
		Summary: "check out the submodules " + text.Names(paths), Targets: targets,
		Apply: func(ctx context.Context) error { return m.checkOutSubmodules(ctx, repo, pending) },
	}}, nil
}

// pendingSubmodules lists those that another worktree has and a linked one
// lacks, and those that stand where the previous commit had them. One that the
// user has moved elsewhere is theirs.
func pendingSubmodules(ctx context.Context, repo *git.Repo, parents []string, home string, previous git.ID) (pending []submodule, err error) {
	declared, err := repo.Submodules(ctx)
	if err != nil || len(declared) == 0 || repo.Head.Commit == "" {
		return nil, err
	}
	for _, each := range declared {
		if !filepath.IsLocal(each.Name) || !filepath.IsLocal(each.Path) {
			continue
		}
		module, dir := submodule{Submodule: each}, filepath.Join(repo.Root, each.Path)
		if module.commit, err = repo.Gitlink(ctx, repo.Head.Commit, each.Path); err != nil {
			return nil, err
		}
		for _, parent := range parents {
			module.sources = append(module.sources, filepath.Join(parent, "modules", each.Name))
		}
		module.sources = slices.DeleteFunc(append(module.sources, filepath.Join(home, each.Path, ".git")), func(source string) bool {
			return !filepath.IsAbs(source) || !git.IsGitDir(source)
		})
		wanted := len(module.sources) > 0 && repo.Root != home
		if paths.Exists(filepath.Join(dir, ".git")) {
			inner, err := git.Open(ctx, dir)
			if err != nil {
				return nil, err
			}
			was, _ := repo.Gitlink(ctx, previous, each.Path)
			isLeftBehind := inner.Head.Commit == was && was != module.commit
			wanted = isLeftBehind || !paths.Exists(inner.IndexPath())
		}
		if wanted && module.commit != "" && paths.Real(dir) == dir {
			pending = append(pending, module)
		}
	}
	return pending, nil
}

func (m *Manager) checkOutSubmodules(ctx context.Context, repo *git.Repo, pending []submodule) error {
	for _, module := range pending {
		dir := filepath.Join(repo.Root, module.Path)
		if !paths.Exists(filepath.Join(dir, ".git")) {
			gitDir := filepath.Join(repo.Admin.Worktree, "modules", module.Name)
			if err := repo.CloneSubmodule(ctx, repo.AtGitDir(module.sources[0]), gitDir, dir); err != nil {
				return err
			}
		}
		inner, err := git.Open(ctx, dir)
		if err != nil {
			return err
		}
		if !obtain(ctx, inner, module) {
			m.hint("No checkout on this machine has commit %s of the submodule %s. Fetch it with: git submodule update --init --recursive", module.commit.Short(), module.Path)
			continue
		}
		if inner.Root != dir {
			continue
		}
		previous := inner.Head.Commit
		inner.Head.Commit = module.commit
		if err := inner.Checkout(ctx, module.commit); err != nil {
			return err
		}
		nested, err := pendingSubmodules(ctx, inner, module.sources, "", previous)
		if err == nil {
			err = m.checkOutSubmodules(ctx, inner, nested)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// obtain makes sure that inner has the submodule's commit.
func obtain(ctx context.Context, inner *git.Repo, module submodule) bool {
	return hasCommit(ctx, inner, module.commit) || slices.ContainsFunc(module.sources, func(dir string) bool {
		source := inner.AtGitDir(dir)
		return hasCommit(ctx, source, module.commit) && inner.FetchFrom(ctx, source, string(module.commit)) == nil
	})
}

func hasCommit(ctx context.Context, repo *git.Repo, commit git.ID) bool {
	found, _ := repo.Resolve(ctx, string(commit))
	return found != ""
}
