package project

import (
	"context"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gitobj"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// DiscoverStaged opens the project of the current directory as it is about to be committed.
func DiscoverStaged(ctx context.Context) (*Project, error) {
	repo, err := git.DiscoverWithSettings(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = repo.Settings(ctx) }()
	if err := repo.NeedWorktree(); err != nil {
		return nil, err
	}
	return loadStaged(ctx, repo.ForCommit())
}

// loadStaged goes by the config on disk only if the index has none.
func loadStaged(ctx context.Context, repo *git.Repo) (p *Project, err error) {
	p = &Project{Repo: repo, Objects: gitobj.New(repo)}
	if p.Staged, err = snapshot.OfIndex(ctx, repo); err != nil {
		return nil, err
	}
	files := p.StagedFiles(ctx)
	if source, isStaged := files(config.FileName); isStaged {
		p.Config, err = config.Parse(source)
	} else if p.Config, err = config.Load(repo.Root, nil); err == nil && p.Config.Detected {
		p.Config, err = config.Detect(detect.NewTree(files, p.Staged.Paths))
	}
	return p, err
}

// StagedFiles reads files from the index. It spares a Git process where the disk has the very bytes.
func (p *Project) StagedFiles(ctx context.Context) detect.Files {
	const small = 1 << 20
	return func(path string) ([]byte, bool) {
		file, found := p.Staged.Find(path)
		if !found {
			return nil, false
		}
		onDisk := filepath.Join(p.Repo.Root, path)
		if info, err := os.Lstat(onDisk); err == nil && info.Mode().IsRegular() && info.Size() <= small {
			content, _ := os.ReadFile(onDisk)
			blob := p.Repo.Format.NewBlobHash(int64(len(content)))
			if blob.Write(content); git.RawID(blob.Sum(nil)) == file.ID {
				return content, true
			}
		}
		if file.Mode == git.ModeSymlink {
			return detect.OnDisk(p.Repo.Root)(path)
		}
		contents, err := p.Repo.ReadBlobs(ctx, []git.ID{file.ID.ID()})
		if err != nil {
			return nil, false
		}
		return []byte(contents[0]), true
	}
}

// In returns the project as it is seen from a copy of its index.
func (p *Project) In(copied *git.Copy) *Project {
	return &Project{Repo: copied.Repo, Objects: p.Objects, Config: p.Config}
}
