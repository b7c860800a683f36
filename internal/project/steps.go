package project

import (
	"context"

	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// Steps returns the worktree's config with a step for each package.
func (p *Project) Steps(ctx context.Context) (*config.Config, error) {
	if !p.Config.HasEach() || p.Repo.Root == "" {
		return p.Config, nil
	}
	tree, err := snapshot.Scan(ctx, p.Repo)
	if err != nil {
		return nil, err
	}
	return p.Expand(tree)
}

// Expand is Steps for a scan of the worktree that is at hand.
func (p *Project) Expand(tree *snapshot.Tree) (*config.Config, error) {
	if !p.Config.HasEach() {
		return p.Config, nil
	}
	return p.Config.Expand(workspace.NewFiles(tree.Paths(), detect.OnDisk(p.Repo.Root)))
}

// ExpandCommit gives c a step for each package of a commit's tree.
func (p *Project) ExpandCommit(ctx context.Context, c *config.Config, tree *snapshot.Tree) (*config.Config, error) {
	if !c.HasEach() {
		return c, nil
	}
	return c.Expand(workspace.NewFiles(tree.Paths(), p.FilesAt(ctx, tree.Head.Commit)))
}
