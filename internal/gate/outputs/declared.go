package outputs

import (
	"context"
	"io"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// Declared returns the manifest of those of some stored files that a job's patterns select, with the
// notes of its tools, and stores it. That is "" if there is none.
func Declared(ctx context.Context, store blobs.Store, all blobs.Digest, patterns []string) (blobs.Digest, error) {
	if all == "" || len(patterns) == 0 {
		return "", nil
	}
	manifest, err := store.Manifest(all)
	if err != nil {
		return "", err
	}
	list, count := pattern.Compile(patterns), len(manifest.Files)
	manifest.Files = slices.DeleteFunc(manifest.Files, func(file blobs.File) bool {
		isSelected, _ := list.Last(string(file.Path), file.IsFolder())
		return !isSelected && !wellknown.IsNote(string(file.Path))
	})
	switch len(manifest.Files) {
	case 0:
		return "", nil
	case count:
		return all, nil
	}
	encoded, err := manifest.Encode()
	if err != nil {
		return "", err
	}
	return blobs.DigestOf(encoded), store.Add(ctx, encoded, func(file blobs.File) (io.ReadCloser, error) {
		return store.Blob(file.Digest)
	})
}
