// Package bazel keeps records and outputs on a Bazel HTTP cache. Each topic is
// an entry under /ac/ that points at a record under /cas/.
package bazel

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

const mostEntryBytes = 64 << 10

// A Cache is one project's part of a server. Nothing that it answers is believed.
type Cache struct {
	client *client
	// command is in every entry's key. It tells projects apart, since servers may ignore the address's path.
	command []byte
}

// Open contacts nobody yet. A request fails when nothing has moved for the time of patience.
func Open(base *url.URL, token, project string, patience time.Duration) (*Cache, error) {
	c, err := newClient(base, token, patience)
	if err != nil {
		return nil, err
	}
	return &Cache{client: c, command: encodeCommand("git-discern-share", project, base.Path)}, nil
}

func (c *Cache) action(topic claim.Topic) Upload {
	return UploadOf(encodeAction(BlobOf(c.command), topic))
}

// Read returns the records on the topics. With an error, it returns those that it could read.
func (c *Cache) Read(ctx context.Context, topics []claim.Topic) ([]*claim.Record, error) {
	// The entries may take only most of the time, so that those which came are of use.
	early, cancel := withMostOfTheTime(ctx)
	defer cancel()
	digests := make([]blobs.Digest, len(topics))
	entriesErr := gather(len(topics), func(i int) (err error) {
		digests[i], err = c.entry(early, topics[i])
		return err
	})
	topicsOf := map[blobs.Digest][]claim.Topic{}
	for i, digest := range digests {
		topicsOf[digest] = append(topicsOf[digest], topics[i])
	}
	delete(topicsOf, "")
	digests = slices.Sorted(maps.Keys(topicsOf))
	records := make([]*claim.Record, len(digests))
	recordsErr := gather(len(digests), func(i int) (err error) {
		records[i], err = c.record(ctx, digests[i], topicsOf[digests[i]])
		return err
	})
	return slices.DeleteFunc(records, func(r *claim.Record) bool { return r == nil }), worst(entriesErr, recordsErr)
}

// gather makes count requests side by side, whatever becomes of each.
func gather(count int, do func(i int) error) error {
	errs := make([]error, count)
	panicked := parallel.Each(count, Connections, func(i int) error {
		errs[i] = do(i)
		return nil
	})
	return worst(append(errs, panicked)...)
}

// worst prefers a fault of the cache to a fault of one thing in it.
func worst(errs ...error) error {
	if at := slices.IndexFunc(errs, claim.IsFault); at >= 0 {
		return errs[at]
	}
	return cmp.Or(errs...)
}

func withMostOfTheTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, has := ctx.Deadline(); has {
		return context.WithTimeout(ctx, time.Until(deadline)*9/10)
	}
	return context.WithCancel(ctx)
}

// entry returns the digest of a topic's record, or "" if it has none.
func (c *Cache) entry(ctx context.Context, topic claim.Topic) (blobs.Digest, error) {
	name := c.action(topic).Digest
	entry, err := c.get(ctx, "ac/"+string(name), mostEntryBytes)
	if errors.Is(err, errAbsent) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return decodeEntry(entry, name)
}

// record also returns the record when it lacks one of the topics, as it may have the others.
func (c *Cache) record(ctx context.Context, digest blobs.Digest, topics []claim.Topic) (*claim.Record, error) {
	content, err := c.Bytes(ctx, digest, claim.MaxBytes)
	if err != nil {
		return nil, err
	}
	record, err := claim.Parse(content)
	if err != nil {
		return nil, err
	}
	answered := record.Topics()
	if slices.ContainsFunc(topics, func(topic claim.Topic) bool { return !slices.Contains(answered, topic) }) {
		return record, errNotTheEntry
	}
	return record, nil
}

// Write stores the blobs first and the entries last, so that no entry points at nothing.
func (c *Cache) Write(ctx context.Context, records []*claim.Record) error {
	uploads := []Upload{UploadOf(c.command)}
	var names []blobs.Digest
	var entries []Upload
	for _, record := range records {
		stored := UploadOf(record.Bytes)
		uploads = append(uploads, stored)
		for _, topic := range record.Topics() {
			// Some hosted caches refuse an entry whose Action they do not have.
			action := c.action(topic)
			uploads, names = append(uploads, action), append(names, action.Digest)
			entries = append(entries, UploadOf(encodeEntry(action.Digest, stored.Blob)))
		}
	}
	// These are small, so asking first whether they are there would save nothing.
	if err := c.Upload(ctx, uploads, true); err != nil {
		return err
	}
	return each(ctx, len(entries), func(ctx context.Context, i int) error { return c.put(ctx, "ac/"+string(names[i]), entries[i]) })
}

// TryWrite stores a small blob that every push stores anyway.
func (c *Cache) TryWrite(ctx context.Context) error {
	return c.Upload(ctx, []Upload{UploadOf(c.command)}, true)
}

// each makes count requests side by side. The first error ends the others.
func each(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return parallel.Each(count, Connections, func(i int) error {
		if ctx.Err() == nil {
			err := do(ctx, i)
			if err == nil {
				return nil
			}
			cancel(err)
		}
		return context.Cause(ctx)
	})
}
