package bazel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/git-discern/git-discern/internal/share/claim"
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
func UploadOf(content []byte) Upload {
	return Upload{BlobOf(content), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
}

// Upload stores the blobs that the cache lacks, or with force all of them.
func (c *Cache) Upload(ctx context.Context, uploads []Upload, force bool) error {
	return each(ctx, len(uploads), func(ctx context.Context, i int) error {
		if !force {
			if has, err := c.Has(ctx, uploads[i].Blob); has || err != nil {
				return err
			}
		}
		return c.put(ctx, blobPath(uploads[i].Digest), uploads[i])
	})
}

// Has takes a blob of the wrong size for none.
func (c *Cache) Has(ctx context.Context, blob Blob) (has bool, err error) {
	err = c.client.do(ctx, request{method: http.MethodHead, path: blobPath(blob.Digest), read: func(_ io.Reader, size int64) error {
		has = size == blob.Size || size < 0
		return nil
	}})
	if errors.Is(err, errAbsent) {
		return false, nil
	}
	return has, err
}

func (c *Cache) put(ctx context.Context, path string, upload Upload) error {
	return c.client.do(ctx, request{method: http.MethodPut, path: path, open: upload.Open, size: upload.Size})
}

// Stream downloads a blob, whose bytes the caller must hold to its digest and size.
func (c *Cache) Stream(ctx context.Context, digest blobs.Digest) io.ReadCloser {
	from, to := io.Pipe()
	go func() {
		to.CloseWithError(c.client.do(ctx, request{method: http.MethodGet, path: blobPath(digest), read: func(body io.Reader, _ int64) error {
			_, err := io.Copy(to, body)
			return err
		}}))
	}()
	return from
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

func (c *Cache) get(ctx context.Context, path string, limit int64) (content []byte, err error) {
	err = c.client.do(ctx, request{method: http.MethodGet, path: path, read: func(body io.Reader, _ int64) error {
		if content, err = io.ReadAll(io.LimitReader(body, limit+1)); int64(len(content)) > limit {
			return errTooLarge
		}
		return err
	}})
	return content, err
}
