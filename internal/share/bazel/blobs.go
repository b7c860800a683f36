package bazel

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/store"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// The ways in which an answer is not what was asked for.
const (
	ErrAltered  = claim.Unusable("a blob does not match its hash")
	errTooLarge = claim.Unusable("an answer is larger than it may be")
)

// A Blob names some bytes.
type Blob struct {
	Digest blobs.Digest
	Size   int64
}

// BlobOf names content.
func BlobOf(content []byte) Blob { return Blob{blobs.DigestOf(content), int64(len(content))} }

func blobPath(digest blobs.Digest) string { return "cas/" + string(digest) }

// An Upload is a blob, and the way to its bytes.
type Upload struct {
	Blob
	Open func() (io.ReadCloser, error)
}

// UploadOf is the upload of bytes that are at hand.
func UploadOf(content []byte) Upload { return Upload{BlobOf(content), store.ContentOf(content).Open} }

// upload stores the blobs that the cache lacks, or with force all of them.
func (c *Cache) upload(ctx context.Context, uploads []Upload, force bool) error {
	return each(ctx, len(uploads), func(ctx context.Context, i int) error {
		if !force {
			if has, err := c.has(ctx, uploads[i].Blob); has || err != nil {
				return err
			}
		}
		return c.store.Put(ctx, blobPath(uploads[i].Digest), store.Content{Size: uploads[i].Size, Open: uploads[i].Open})
	})
}

// has takes a blob of the wrong size for none.
func (c *Cache) has(ctx context.Context, blob Blob) (bool, error) {
	size, err := c.store.Size(ctx, blobPath(blob.Digest))
	if errors.Is(err, store.ErrAbsent) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return size == blob.Size || size < 0, nil
}

// Stream downloads a blob, whose bytes the caller must hold to its digest and size.
func (c *Cache) Stream(ctx context.Context, digest blobs.Digest) (io.ReadCloser, error) {
	// Some servers answer for an empty blob as they do for a missing one.
	if digest == blobs.DigestOf(nil) {
		return io.NopCloser(&bytes.Reader{}), nil
	}
	return c.store.Get(ctx, blobPath(digest))
}

// Bytes downloads a blob of at most limit bytes, and checks it.
func (c *Cache) Bytes(ctx context.Context, digest blobs.Digest, limit int64) ([]byte, error) {
	content, err := c.get(ctx, blobPath(digest), limit)
	if err != nil {
		return nil, err
	}
	if blobs.DigestOf(content) != digest {
		return nil, ErrAltered
	}
	return content, nil
}

func (c *Cache) get(ctx context.Context, name string, limit int64) ([]byte, error) {
	body, err := c.store.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, limit+1))
	if int64(len(content)) > limit {
		return nil, errTooLarge
	}
	return content, err
}
