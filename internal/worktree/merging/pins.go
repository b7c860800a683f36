package merging

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// SettlePins merges the config, if it is among the conflicts of a merge into
// ours and conflicts only where limits were tightened.
func SettlePins(ctx context.Context, repo *git.Repo, ours git.ID, conflicts []git.Conflict) (settled git.TreeEntry, found bool, err error) {
	conflicts = slices.DeleteFunc(slices.Clone(conflicts), func(c git.Conflict) bool {
		return !strings.HasSuffix(c.Path, ".toml") || !c.Mode.IsFile() || c.Base == "" || c.Ours == "" || c.Theirs == ""
	})
	if len(conflicts) == 0 {
		return settled, false, nil
	}
	// The config may be a symlink, so it is known by its content.
	blobs, err := repo.BlobsAt(ctx, []git.ID{ours}, config.FileName)
	at := slices.IndexFunc(conflicts, func(c git.Conflict) bool { return c.Ours == blobs[ours][config.FileName] })
	if err != nil || at < 0 {
		return settled, false, err
	}
	conflict := conflicts[at]
	var v versions
	for blob, source := range map[*git.ID]*[]byte{&conflict.Base: &v.base, &conflict.Ours: &v.ours, &conflict.Theirs: &v.theirs} {
		if *source, err = repo.ReadBlob(ctx, *blob); err != nil {
			return settled, false, err
		}
	}
	if !v.agreeOnLimits() {
		return settled, false, nil
	}
	temp, err := tempdir.Work.Create()
	if err != nil {
		return settled, false, err
	}
	defer temp.Remove()
	merged, err := repo.MergeTexts(ctx, temp.Path, v.ours, v.base, v.theirs)
	return git.TreeEntry{Path: conflict.Path, Mode: conflict.Mode, ID: merged}, merged != "", err
}

// Unsettled names the conflicts that SettlePins leaves.
func Unsettled(ctx context.Context, repo *git.Repo, ours git.ID, conflicts []git.Conflict) ([]string, error) {
	settled, found, err := SettlePins(ctx, repo, ours, conflicts)
	return slices.DeleteFunc(git.ConflictPaths(conflicts), func(path string) bool { return found && path == settled.Path }), err
}

// versions are the three texts of a config in a merge.
type versions struct{ base, ours, theirs []byte }

// agreeOnLimits writes the tightest limit of each standard into all three texts,
// so that it no longer conflicts. A standard that either side loosened is left
// for a person. It reports whether it changed anything.
func (v *versions) agreeOnLimits() (changed bool) {
	base, baseErr := config.Parse(v.base)
	ours, oursErr := config.Parse(v.ours)
	theirs, theirsErr := config.Parse(v.theirs)
	if baseErr != nil || oursErr != nil || theirsErr != nil {
		return false
	}
	for _, name := range base.StandardNames() {
		was, one, other := standardOf(base, name), standardOf(ours, name), standardOf(theirs, name)
		if standard.HowLoosened(was, one) != "" || standard.HowLoosened(was, other) != "" {
			continue
		}
		tightest := one.Limit
		if was.Direction.Better(other.Limit, tightest) {
			tightest = other.Limit
		}
		if tightest == was.Limit {
			continue
		}
		for _, source := range []*[]byte{&v.base, &v.ours, &v.theirs} {
			edited, err := config.Set(*source, text.Exact(tightest), string(config.StandardJob), name, "limit")
			if err != nil {
				return false
			}
			*source, changed = edited, true
		}
	}
	return changed
}

func standardOf(c *config.Config, name string) *config.Standard {
	if job := c.Job(config.StandardJob.StepName(name)); job != nil {
		return job.Standard
	}
	return nil
}

func treeWith(ctx context.Context, repo *git.Repo, tree git.ID, files []git.TreeEntry) (git.ID, error) {
	temp, err := tempdir.Work.Create()
	if err != nil {
		return "", err
	}
	defer temp.Remove()
	return repo.TreeWith(ctx, temp.Path, tree, files)
}
