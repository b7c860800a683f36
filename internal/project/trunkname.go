package project

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trunk"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// trunkName is repository.trunk. A branch may not choose what it is compared with, so the config that
// counts is that of the default branch, or else of the main checkout's. Only if neither has one is it this worktree's.
func (p *Project) trunkName(ctx context.Context) (string, error) {
	own := p.Config.Repository.Trunk
	if os.Getenv(trunk.Variable) != "" {
		return own, nil
	}
	usual, err := trunk.Default(ctx, p.Repo, p.Objects)
	if err != nil {
		return "", err
	}
	if usual.Name == p.Repo.Head.Branch {
		return own, nil
	}
	for _, commit := range []git.ID{usual.Local, usual.Upstream.ID} {
		if name, hasConfig, err := p.trunkNamedAt(ctx, commit); hasConfig || err != nil {
			return name, err
		}
	}
	if p.Repo.IsLinked() {
		if name, hasConfig, err := p.trunkNamedAt(ctx, p.mainCheckoutsCommit(ctx)); hasConfig || err != nil {
			return name, err
		}
	}
	return own, nil
}

func (p *Project) mainCheckoutsCommit(ctx context.Context) git.ID {
	head, _ := os.ReadFile(filepath.Join(p.Repo.Admin.Common, "HEAD"))
	ref := strings.TrimPrefix(strings.TrimSpace(string(head)), "ref: ")
	refs, _ := p.Objects.Refs(ctx, ref)
	return refs[ref].ID
}

func (p *Project) trunkNamedAt(ctx context.Context, commit git.ID) (name string, hasConfig bool, err error) {
	if commit == "" {
		return "", false, nil
	}
	type answer struct {
		Name      string `json:"name"`
		HasConfig bool   `json:"has_config"`
	}
	read := func() (answer, bool) {
		var source []byte
		if source, hasConfig, err = p.Objects.File(ctx, commit, config.FileName); !hasConfig {
			return answer{}, err == nil
		}
		written, _ := config.Parse(source)
		return answer{written.Repository.Trunk, !written.Unreadable}, true
	}
	var known answer
	if p.Repo.Memo == nil {
		known, _ = read()
	} else {
		known = digests.RememberIf(p.Repo.Memo, "the trunk's name", []digests.Stamp{digests.StampOf([]byte(commit))}, read)
	}
	return known.Name, known.HasConfig, err
}
