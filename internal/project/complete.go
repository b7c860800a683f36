package project

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
)

// completing lists words for a shell, and nothing outside a project.
func completing(ctx context.Context, list func(*Project) []string) []string {
	if p, _ := Discover(ctx); p != nil {
		return list(p)
	}
	return nil
}

// JobNames completes the name of any step.
func JobNames(ctx context.Context) []string {
	return completing(ctx, func(p *Project) []string {
		names := p.Config.JobNames()
		if c, err := p.Steps(ctx); err == nil {
			for _, job := range c.Jobs {
				if job.Packages != nil {
					names = append(names, job.Name())
				}
			}
		}
		return names
	})
}

// StandardNames completes the name of a standard.
func StandardNames(ctx context.Context) []string {
	return completing(ctx, func(p *Project) []string { return p.Config.StandardNames() })
}

// WorktreeNames completes the name of a linked worktree.
func WorktreeNames(ctx context.Context) []string {
	return completing(ctx, func(p *Project) (names []string) {
		worktrees, _ := p.Repo.Worktrees(ctx)
		for _, worktree := range worktrees {
			if !worktree.Main && worktree.Branch != "" {
				names = append(names, filepath.Base(worktree.Path))
			}
		}
		return names
	})
}

// BranchNames completes a revision.
func BranchNames(ctx context.Context) []string {
	return completing(ctx, func(p *Project) (names []string) {
		refs, _ := p.Repo.Refs(ctx, git.BranchRefs, git.RemoteRefs)
		for _, ref := range refs {
			names = append(names, strings.TrimPrefix(strings.TrimPrefix(ref.Name, git.BranchRefs), git.RemoteRefs))
		}
		return names
	})
}
