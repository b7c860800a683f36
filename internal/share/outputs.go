package share

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/share/bazel"
	"github.com/git-discern/git-discern/internal/share/claim"
	storage "github.com/git-discern/git-discern/internal/share/store"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// withOutputs brings the passes' outputs into the local store, and leaves out
// the passes whose outputs cannot be had. A dry run stores nothing.
func (t *team) withOutputs(ctx context.Context, passes []vouched, local blobs.Store, dryRun bool) (whole []vouched) {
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
	isWhole := make([]bool, len(passes))
	_ = parallel.Each(len(passes), atOnce, func(i int) error {
		if isWhole[i] = isStored(local, passes[i].Outputs); isWhole[i] || !hasCache {
			return nil
		}
		errs[i] = t.download(ctx, passes[i].Outputs, local.WithWorkers(storage.Connections/2), dryRun)
		if isWhole[i] = errs[i] == nil; claim.IsFault(errs[i]) {
			stop(errs[i])
		}
		return nil
	})
	var gaps []blobs.Digest
	for i, pass := range passes {
		if errors.Is(errs[i], storage.ErrAbsent) && !dryRun {
			gaps = append(gaps, pass.Outputs)
		}
		if isWhole[i] {
			whole = append(whole, pass)
		} else if errs[i] != nil {
			t.cacheStore.note(fmt.Errorf("for the outputs of %s, %w", pass.Job, errs[i]))
		}
	}
	t.noteGaps(gaps)
	return whole
}

func isStored(local blobs.Store, outputs blobs.Digest) bool {
	if outputs == "" {
		return true
	}
	manifest, err := local.Manifest(outputs)
	return err == nil && len(local.Missing(manifest.Files)) == 0
}

func (t *team) download(ctx context.Context, outputs blobs.Digest, local blobs.Store, dryRun bool) error {
	encoded, err := t.cache.Bytes(ctx, outputs, blobs.MaxManifestBytes)
	if err != nil {
		return err
	}
	if _, err := blobs.DecodeManifest(encoded); err != nil {
		return claim.Unusable(err.Error())
	}
	if dryRun {
		return nil
	}
	err = local.Add(ctx, encoded, func(file blobs.File) (io.ReadCloser, error) { return t.cache.Stream(ctx, file.Digest) })
	switch {
	case errors.Is(err, blobs.ErrDamaged):
		return bazel.ErrAltered
	case errors.Is(err, blobs.ErrTooLarge):
		return claim.Unusable(err.Error())
	}
	return err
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
