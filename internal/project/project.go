// Package project is where every command starts: a repository, its config and
// its trunk.
package project

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gitobj"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/trunk"
)

// A Project is seen from one worktree, or from a bare repository.
type Project struct {
	Repo    *git.Repo
	Objects *gitobj.Reader
	// Config is the worktree's; in a bare repository, that of HEAD's commit.
	Config *config.Config
	// Staged is the index, for a project that DiscoverStaged opened. Config is then that of the index.
	Staged *snapshot.Tree

	findTrunk sync.Once
	trunk     trunk.Trunk
	trunkErr  error
}

// Discover opens the project of the current directory.
func Discover(ctx context.Context) (*Project, error) {
	p, err := DiscoverEarly(ctx)
	if p != nil {
		if _, unread := p.Repo.Settings(ctx); unread != nil {
			return nil, unread
		}
	}
	return p, err
}

// DiscoverEarly is Discover while Git is still listing its settings. The caller
// must ask for them before it ends, or it would leave that process behind.
func DiscoverEarly(ctx context.Context) (*Project, error) {
	repo, err := git.DiscoverWithSettings(ctx)
	if err != nil {
		return nil, err
	}
	return Load(ctx, repo)
}

// Open opens the project that holds dir.
func Open(ctx context.Context, dir string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return Load(ctx, repo)
}

// Load reads repo's config. With an invalid_config error it still returns the
// project, with what could be made out, for commands that can go on without it.
func Load(ctx context.Context, repo *git.Repo) (p *Project, err error) {
	p = &Project{Repo: repo, Objects: gitobj.New(repo)}
	if repo.Root != "" {
		p.Config, err = config.Load(repo.Root, func() []string { return repo.Paths(ctx) })
	} else if p.Config, err = p.ConfigAt(ctx, repo.Head.Commit); p.Config == nil {
		return nil, err
	}
	return p, err
}

// Reload reads HEAD and the config again.
func (p *Project) Reload(ctx context.Context) (*Project, error) {
	head, err := p.Repo.ReadHead(ctx)
	if err != nil {
		return nil, err
	}
	repo := *p.Repo
	if repo.Head = head; p.Staged != nil {
		return loadStaged(ctx, &repo)
	}
	return Load(ctx, &repo)
}

// Outside is the project as seen from no worktree, which stays usable when this one is removed.
func (p *Project) Outside() *Project {
	repo := p.Repo.Common()
	return &Project{Repo: repo, Objects: gitobj.New(repo), Config: p.Config}
}

// Trunk finds the trunk, on the first call.
func (p *Project) Trunk(ctx context.Context) (trunk.Trunk, error) {
	p.findTrunk.Do(func() { p.trunk, p.trunkErr = p.TrunkNow(ctx) })
	return p.trunk, p.trunkErr
}

// TrunkNow finds the trunk as it stands at this moment.
func (p *Project) TrunkNow(ctx context.Context) (trunk.Trunk, error) {
	name, err := p.trunkName(ctx)
	if err != nil {
		return trunk.Trunk{}, err
	}
	return trunk.Find(ctx, p.Repo, p.Objects, name)
}

// ConfigAt returns a commit's own config, or the jobs detected in it.
func (p *Project) ConfigAt(ctx context.Context, commit git.ID) (*config.Config, error) {
	if commit == "" {
		return config.Detect(detect.NewTree(func(string) ([]byte, bool) { return nil, false }, nil))
	}
	source, found, err := p.Objects.File(ctx, commit, config.FileName)
	if err != nil {
		return nil, err
	} else if found {
		return config.Parse(source)
	}
	names, err := p.Repo.TopLevelNames(ctx, commit)
	if err != nil {
		return nil, err
	}
	read := p.FilesAt(ctx, commit)
	return config.Detect(detect.NewTree(func(path string) ([]byte, bool) {
		top, _, isBelow := strings.Cut(path, "/")
		if !names[top] {
			return nil, false
		}
		content, found := read(path)
		return content, found || !isBelow
	}, func() (paths []string) {
		// The scan that follows meets the same error, and reports it.
		entries, _ := p.Repo.ListTree(ctx, commit)
		for _, entry := range entries {
			paths = append(paths, entry.Path)
		}
		slices.Sort(paths)
		return paths
	}))
}

// FilesAt reads files from a commit.
func (p *Project) FilesAt(ctx context.Context, commit git.ID) detect.Files {
	return func(path string) ([]byte, bool) {
		content, found, _ := p.Objects.File(ctx, commit, path)
		return content, found
	}
}

// Slug is the project's short name.
func (p *Project) Slug() string {
	folder := p.Repo.Admin.Common
	if strings.HasPrefix(filepath.Base(folder), ".") {
		folder = filepath.Dir(folder)
	}
	name := cmp.Or(p.Config.Project.Slug, p.Config.Project.Name, strings.TrimSuffix(filepath.Base(folder), ".git"))
	return text.Label(name, "project")
}

// DiscoverAnyway is Discover for commands that do not rest on the worktree's
// config, so that a mistake in it does not stop them.
func DiscoverAnyway(ctx context.Context) (*Project, error) {
	p, err := Discover(ctx)
	if p != nil {
		return p, nil
	}
	return nil, err
}

// Home is the checkout that new worktrees copy from: the main one or, beside a
// bare repository, the trunk's. It is empty if there is none.
func (p *Project) Home(ctx context.Context) (string, error) {
	if !p.Repo.IsLinked() && p.Repo.Root != "" {
		return p.Repo.Root, nil
	}
	all, err := p.Repo.Worktrees(ctx)
	if err != nil {
		return "", err
	}
	found, err := p.Trunk(ctx)
	return HomeAmong(all, found.Name), err
}

// HomeAmong is Home, for a list of the worktrees that is at hand.
func HomeAmong(all []git.Worktree, trunk string) string {
	for i, w := range all {
		if !w.Bare && (i == 0 || w.Branch == trunk) {
			return w.Path
		}
	}
	return ""
}
