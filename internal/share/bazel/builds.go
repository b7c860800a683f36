package bazel

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/git-discern/git-discern/internal/state/blobs"
)

// A Build is a manifest, and then the files that it lists.
type Build []Upload

// Manifest names the build. It is empty for a job that has no outputs.
func (b Build) Manifest() blobs.Digest {
	if len(b) == 0 {
		return ""
	}
	return b[0].Digest
}

// sampleSize is how many files a push asks about, of builds that were lately found whole.
const sampleSize = 32

// Upload stores the builds' blobs that the cache lacks, or with force all of them.
//
// Asking about every file would cost each push a request for each. So a push that has done that
// leaves a stamp, and that day and the next others ask only about a sample, in case of eviction.
func (c *Cache) Upload(ctx context.Context, builds []Build, force bool) error {
	builds = slices.DeleteFunc(slices.Clone(builds), func(build Build) bool { return len(build) == 0 })
	if force || len(blobsOf(builds)) <= sampleSize {
		return c.upload(ctx, blobsOf(builds), force)
	}
	stamped, unstamped, err := c.splitByStamp(ctx, builds)
	if err != nil {
		return err
	}
	seemWhole, err := c.hasAll(ctx, sample(blobsOf(stamped)))
	if err != nil {
		return err
	}
	if !seemWhole {
		unstamped = builds
	}
	if err := c.upload(ctx, blobsOf(unstamped), false); err != nil {
		return err
	}
	return c.stamp(ctx, builds, unstamped)
}

// Mend asks about every file of the builds, whatever their stamps say, and stores those that are missing.
func (c *Cache) Mend(ctx context.Context, builds []Build) error {
	return c.upload(ctx, blobsOf(builds), false)
}

// stampOf is a blob whose presence says that the cache had all of the builds on that day.
func stampOf(day time.Time, builds ...Build) Upload {
	manifests := make([]string, len(builds))
	for i, build := range builds {
		manifests[i] = string(build.Manifest())
	}
	slices.Sort(manifests)
	return UploadOf(fmt.Appendln(nil, "git-discern-share: whole on", day.UTC().Format(time.DateOnly), manifests))
}

// stamp marks each build that was checked. It marks all together too, which spares a request for each.
func (c *Cache) stamp(ctx context.Context, all, checked []Build) error {
	var stamps []Upload
	for _, build := range checked {
		stamps = append(stamps, stampOf(time.Now(), build))
	}
	if len(checked) > 0 && len(all) > 1 {
		stamps = append(stamps, stampOf(time.Now(), all...))
	}
	return c.upload(ctx, stamps, true)
}

func (c *Cache) splitByStamp(ctx context.Context, builds []Build) (stamped, unstamped []Build, err error) {
	if len(builds) > 1 {
		if all, err := c.isStamped(ctx, builds...); all || err != nil {
			return builds, nil, err
		}
	}
	isStamped := make([]bool, len(builds))
	err = each(ctx, len(builds), func(ctx context.Context, i int) (err error) {
		isStamped[i], err = c.isStamped(ctx, builds[i])
		return err
	})
	for i, build := range builds {
		if isStamped[i] {
			stamped = append(stamped, build)
		} else {
			unstamped = append(unstamped, build)
		}
	}
	return stamped, unstamped, err
}

func (c *Cache) isStamped(ctx context.Context, builds ...Build) (bool, error) {
	if today, err := c.has(ctx, stampOf(time.Now(), builds...).Blob); today || err != nil {
		return today, err
	}
	return c.has(ctx, stampOf(time.Now().Add(-24*time.Hour), builds...).Blob)
}

func (c *Cache) hasAll(ctx context.Context, uploads []Upload) (bool, error) {
	var lacksOne atomic.Bool
	err := each(ctx, len(uploads), func(ctx context.Context, i int) error {
		has, err := c.has(ctx, uploads[i].Blob)
		if !has {
			lacksOne.Store(true)
		}
		return err
	})
	return !lacksOne.Load(), err
}

func sample(uploads []Upload) []Upload {
	rand.Shuffle(len(uploads), func(i, j int) { uploads[i], uploads[j] = uploads[j], uploads[i] })
	return uploads[:min(len(uploads), sampleSize)]
}

// blobsOf lists each blob of the builds once.
func blobsOf(builds []Build) (uploads []Upload) {
	isListed := map[Blob]bool{}
	for _, build := range builds {
		for _, upload := range build {
			if !isListed[upload.Blob] {
				isListed[upload.Blob] = true
				uploads = append(uploads, upload)
			}
		}
	}
	return uploads
}
