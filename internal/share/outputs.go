package share

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/gate/public"
	results "github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/share/bazel"
	"github.com/git-discern/git-discern/internal/share/claim"
	storage "github.com/git-discern/git-discern/internal/share/store"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// withOutputs returns the passes as they count here, and brings their outputs into the
// local store where a cache has them. A dry run stores nothing.
func (t *team) withOutputs(ctx context.Context, passes []vouched, local blobs.Store, dryRun bool) []*results.Result {
	// A download may take as long as running the jobs would.
	budget := t.patience
	for _, pass := range passes {
		if pass.Outputs != "" {
			budget += pass.Duration.Duration()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	const atOnce = 8
	hasCache, errs := t.cacheStore != nil && t.cacheStore.works(), make([]error, len(passes))
	manifests := make([]*blobs.Manifest, len(passes))
	_ = parallel.Each(len(passes), atOnce, func(i int) error {
		outputs := passes[i].Outputs
		if outputs == "" {
			return nil
		}
		if manifests[i] = stored(local, outputs); manifests[i] != nil || !hasCache {
			return nil
		}
		manifests[i], errs[i] = t.download(ctx, outputs, local.WithWorkers(storage.Connections/2), dryRun)
		if claim.IsFault(errs[i]) {
			stop(errs[i])
		}
		return nil
	})
	var received []*results.Result
	var gaps []blobs.Digest
	for i, pass := range passes {
		if errors.Is(errs[i], storage.ErrAbsent) && !dryRun {
			gaps = append(gaps, pass.Outputs)
		}
		// A team with a store counts on the files, so a store that fails to give them costs a build.
		isOwed := pass.Outputs != "" && t.cacheStore != nil
		if manifests[i] != nil || !isOwed {
			received = append(received, public.Received(pass.Result, pass.voucher, manifests[i]))
		}
		if errs[i] != nil {
			t.cacheStore.note(fmt.Errorf("for the outputs of %s, %w", pass.Name, errs[i]))
		}
	}
	t.noteGaps(gaps)
	return received
}

// stored returns nil unless the local store has a manifest and all its files.
func stored(local blobs.Store, outputs blobs.Digest) *blobs.Manifest {
	manifest, err := local.Manifest(outputs)
	if err != nil || len(local.Missing(manifest.Files)) > 0 {
		return nil
	}
	return &manifest
}

func (t *team) download(
	ctx context.Context, outputs blobs.Digest, local blobs.Store, dryRun bool,
) (*blobs.Manifest, error) {
	encoded, err := t.cache.Bytes(ctx, outputs, blobs.MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	manifest, err := blobs.DecodeManifest(encoded)
	if err != nil {
		return nil, claim.Unusable(err.Error())
	}
	if dryRun {
		return &manifest, nil
	}
	err = local.Add(ctx, encoded, func(file blobs.File) (io.ReadCloser, error) { return t.cache.Stream(ctx, file.Digest) })
	switch {
	case errors.Is(err, blobs.ErrDamaged):
		return nil, bazel.ErrAltered
	case errors.Is(err, blobs.ErrTooLarge):
		return nil, claim.Unusable(err.Error())
	case err != nil:
		return nil, err
	}
	return &manifest, nil
}

// uploadsOf lists a manifest and its files, or fails if the local store has lost one.
func uploadsOf(local blobs.Store, outputs blobs.Digest) ([]bazel.Upload, error) {
	if outputs == "" {
		return nil, nil
	}
	encoded, err := local.EncodedManifest(outputs)
	if err != nil {
		return nil, err
	}
	manifest, err := blobs.DecodeManifest(encoded)
	if err != nil || len(local.Missing(manifest.Files)) > 0 {
		return nil, blobs.ErrDamaged
	}
	uploads := []bazel.Upload{bazel.UploadOf(encoded)}
	for _, file := range manifest.Files {
		if file.Digest != "" {
			open := func() (io.ReadCloser, error) { return openChecked(local, file) }
			uploads = append(uploads, bazel.Upload{Blob: bazel.Blob{Digest: file.Digest, Size: file.Size}, Open: open})
		}
	}
	return uploads, nil
}

// openChecked hashes a blob first. Some servers check nothing, and a bad blob
// there would keep the good one from being uploaded.
func openChecked(local blobs.Store, file blobs.File) (io.ReadCloser, error) {
	blob, err := local.Blob(file.Digest)
	if err != nil {
		return nil, err
	}
	if digest, _, err := blobs.Hash(io.NewSectionReader(blob, 0, file.Size), io.Discard); err != nil || digest != file.Digest {
		_ = blob.Close()
		return nil, fmt.Errorf("the stored copy of %s is damaged", file.Path)
	}
	return blob, nil
}

// upload also offers the cache the outputs of passes that it has, since it may have evicted some.
func (t *team) upload(ctx context.Context, offers []offer, force bool) error {
	builds := make([]bazel.Build, len(offers))
	for i, each := range offers {
		builds[i] = each.uploads
	}
	if err := t.mendGaps(ctx, builds); err != nil {
		return err
	}
	return t.cache.Upload(ctx, builds, force)
}
