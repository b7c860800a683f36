// Package trust says where a project shares its passes, and whose count. It
// reads both from the trunk, so that a branch cannot enrol itself.
package trust

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trunk"
)

// A Policy is what the trunk says of sharing.
type Policy struct {
	config.Share
	// Project is the name or slug in the trunk's config. It may be empty.
	Project string
	// Trunk names the branch that this was read from.
	Trunk string
	Lines []Line
}

// Read returns nil where nothing is shared. The error then says why not, if the
// project seems to want it.
func Read(ctx context.Context, p *project.Project) (*Policy, error) {
	found, err := p.Trunk(ctx)
	if err != nil {
		return nil, err
	}
	c, err := sharingConfig(ctx, p, found.Tip)
	if c == nil {
		return nil, cmp.Or(err, whyNotYet(p, found))
	}
	if err := confirmTrunk(ctx, p, found); err != nil {
		return nil, err
	}
	name, commit, err := authority(ctx, p.Repo, found)
	if err == nil && commit != found.Tip {
		c, err = sharingConfig(ctx, p, commit)
	}
	if err != nil || c == nil {
		return nil, err
	}
	signers, _, err := p.Objects.File(ctx, commit, path.Clean(c.Share.Signers))
	if err != nil {
		return nil, err
	}
	if err := CheckEncoding(c.Share.Signers+" on "+name, signers); err != nil {
		return nil, err
	}
	return &Policy{Share: c.Share, Project: cmp.Or(c.Project.Slug, c.Project.Name), Trunk: name, Lines: Lines(signers)}, nil
}

// sharingConfig returns a commit's config if it has [share], and otherwise nil.
func sharingConfig(ctx context.Context, p *project.Project, commit git.ID) (*config.Config, error) {
	if commit == "" {
		return nil, nil
	}
	source, _, err := p.Objects.File(ctx, commit, config.FileName)
	// A project that shares nothing is spared a second parse.
	if err != nil || !bytes.Contains(source, []byte("share")) {
		return nil, err
	}
	c, err := config.Parse(source)
	switch {
	case !c.Share.IsSet:
		return nil, nil
	case err != nil:
		return nil, result.Fail(result.NotShared, "the trunk's %s is invalid", config.FileName).
			Next("Mend it on the trunk. To see what is wrong, run: git discern done --dry-run --rev %s", commit.Short())
	}
	return c, nil
}

func whyNotYet(p *project.Project, found trunk.Trunk) error {
	switch {
	case !p.Config.Share.IsSet:
		return nil
	case found.Tip == "":
		return result.Fail(result.NotShared, "there is no %s to read the signers from", found.Name).
			Next("%s", found.Remedy(false))
	}
	return result.Fail(result.NotShared, "%s has no [share] in its %s", found.TipName(), config.FileName).
		Next("Commit that table and the signers file, and land them on %s.", found.Name)
}

// confirmTrunk keeps a branch from choosing its trunk, by setting repository.trunk or
// by leaving it out. The trunk is the one that Git's default branch names, or else that branch.
func confirmTrunk(ctx context.Context, p *project.Project, found trunk.Trunk) error {
	if os.Getenv(trunk.Variable) != "" {
		return nil
	}
	usual, err := trunk.Find(ctx, p.Repo, p.Objects, "")
	if err != nil {
		return err
	}
	named := usual.Name
	if c, _ := p.ConfigAt(ctx, usual.Tip); c != nil {
		named = cmp.Or(c.Repository.Trunk, named)
	}
	if named == found.Name {
		return nil
	}
	if named != usual.Name {
		return result.Fail(result.NotShared, "%s says that the trunk is %s, and this branch takes %s for it", usual.Name, named, found.Name).
			Next("Set repository.trunk in %s as %s does, or set %s.", config.FileName, usual.Name, trunk.Variable)
	}
	return result.Fail(result.NotShared, "only this branch says that %s is the trunk", found.Name).
		Next("If it is, set %s=%s, or run: git remote set-head origin %[2]s", trunk.Variable, text.ShellQuote(found.Name))
}

// authority prefers the remote's trunk to a local one that has diverged from it,
// since only the remote's may know that a signer was taken out.
func authority(ctx context.Context, repo *git.Repo, found trunk.Trunk) (name string, commit git.ID, err error) {
	if upstream := found.Upstream.ID; upstream != "" {
		if isBehind, err := repo.Contains(ctx, found.Tip, upstream); !isBehind {
			return found.UpstreamName(), upstream, err
		}
	}
	return found.TipName(), found.Tip, nil
}
