// Package store keeps named bytes on an HTTP cache, in an S3 bucket or in a folder.
// No store is trusted: callers check whatever they read.
package store

import (
	"bytes"
	"context"
	"io"
	"net/url"

	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/stall"
)

// Connections is how many requests callers should have under way at once.
const Connections = 64

// ErrAbsent says that a store works, and has nothing under a name.
const ErrAbsent = claim.Unusable("a blob is missing, or was evicted")

// A Store is safe for concurrent use, by any number of machines. It may evict anything at any time.
// A name is "ac/" or "cas/" and 64 hex digits. No error repeats a credential, or what a server said.
type Store interface {
	// Get returns the bytes under a name, or ErrAbsent. The stream may be endless, and ends with ctx.
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	// Size returns how many bytes are under a name, -1 if the store does not say, or ErrAbsent.
	Size(ctx context.Context, name string) (int64, error)
	// Put replaces what is under a name. Readers get the old bytes or the new, never a part.
	Put(ctx context.Context, name string, content Content) error
	// Trim follows a batch of Puts, and evicts what is past the store's limit. Servers see to that themselves.
	Trim(ctx context.Context) error
}

// Content is bytes that can be read more than once, since a Put may be tried again.
type Content struct {
	Size int64
	Open func() (io.ReadCloser, error)
}

// ContentOf is bytes that are at hand.
func ContentOf(data []byte) Content {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	return Content{Size: int64(len(data)), Open: open}
}

// Options are what a store needs beside its address.
type Options struct {
	// Token is an HTTP cache's bearer token, or user:password.
	Token string
	// Limit is the most bytes that a folder may hold.
	Limit int64
	// Watch decides when the store has stalled.
	Watch *stall.Watch
}

// Open takes an address from config.ParseCacheURL. It contacts nobody yet.
func Open(ctx context.Context, address *url.URL, options Options) (Store, error) {
	var inner Store
	var err error
	switch address.Scheme {
	case "file":
		inner = &folder{path: address.Path, limit: options.Limit, watch: options.Watch}
	case "s3":
		inner, err = openBucket(ctx, address)
	default:
		inner, err = openServer(address, options.Token)
	}
	if err != nil {
		return nil, err
	}
	return &patient{Store: inner, watch: options.Watch}, nil
}
