package project

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/project/config"
)

// ConfigLeftBehind says why c is only detected though the project has a config,
// and how to get it. It is "" if there is no such config.
func (p *Project) ConfigLeftBehind(ctx context.Context, c *config.Config) string {
	if !c.Detected {
		return ""
	}
	if found, err := p.Trunk(ctx); err == nil && found.Tip != "" && p.Repo.Head.Branch != found.Name {
		if _, committed, _ := p.Objects.File(ctx, found.Tip, config.FileName); committed {
			return fmt.Sprintf("%s has a %s that this branch lacks. To get it, run: git discern update", found.TipName(), config.FileName)
		}
	}
	inMain := filepath.Join(filepath.Dir(p.Repo.Admin.Common), config.FileName)
	if _, err := os.Stat(inMain); err != nil || filepath.Base(p.Repo.Admin.Common) != ".git" {
		return ""
	}
	return inMain + " is not committed on the trunk, so no task has it. " + ShareConfig
}

// ShareConfig is the way on from a config that only one checkout has.
const ShareConfig = "Commit it there (Git must not ignore it), then run in the task's worktree: git discern update"

// HasUncommittedConfig reports whether the config on disk is not HEAD's.
func (p *Project) HasUncommittedConfig(ctx context.Context) bool {
	if p.Repo.Root == "" || p.Repo.Head.Commit == "" || p.Config.Detected {
		return false
	}
	onDisk, _ := config.ReadSource(p.Repo.Root)
	committed, _, err := p.Objects.File(ctx, p.Repo.Head.Commit, config.FileName)
	// Git may have converted the line ends.
	return err == nil && !bytes.Equal(bytes.ReplaceAll(onDisk, []byte("\r"), nil), bytes.ReplaceAll(committed, []byte("\r"), nil))
}
