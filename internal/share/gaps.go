package share

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/share/bazel"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// gaps are the outputs of which this clone found a file missing from the cache. A push asks
// only about a sample of the files, so it would seldom find that one by itself.
type gaps struct {
	Manifests []blobs.Digest `json:"manifests"`
}

// noteGaps is advisory: within two days, some push asks about every file anyway.
func (t *team) noteGaps(manifests []blobs.Digest) {
	const most = 256
	if len(manifests) == 0 {
		return
	}
	path := t.repo.Admin.Path(adminstate.ShareGaps)
	known, _ := record.Read[gaps](path)
	all := slices.Concat(known.Manifests, manifests)
	_ = record.WriteUnsynced(path, gaps{all[max(len(all)-most, 0):]})
}

// mendGaps uploads what is missing of the builds in which this clone found a gap.
func (t *team) mendGaps(ctx context.Context, builds []bazel.Build) error {
	path := t.repo.Admin.Path(adminstate.ShareGaps)
	known, _ := record.Read[gaps](path)
	var gapped []bazel.Build
	for _, build := range builds {
		if slices.Contains(known.Manifests, build.Manifest()) {
			gapped = append(gapped, build)
			known.Manifests = slices.DeleteFunc(known.Manifests, func(d blobs.Digest) bool { return d == build.Manifest() })
		}
	}
	if gapped == nil {
		return nil
	}
	if err := t.cache.Mend(ctx, gapped); err != nil {
		return err
	}
	_ = record.WriteUnsynced(path, known)
	return nil
}
