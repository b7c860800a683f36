// Package bazel lays records and outputs out in a store as a Bazel HTTP cache wants them.
// Each topic is an entry under ac/ that points at its latest records under cas/.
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
	"github.com/git-discern/git-discern/internal/share/store"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

const (
	mostEntryBytes = 64 << 10
	// mostRecords is how many records an entry points at.
	mostRecords = 8
)

// A Cache is one project's part of a store. Nothing that it answers is believed.
type Cache struct {
	store store.Store
	// command is in every entry's key. It tells projects apart, since servers may ignore the address's path.
	command []byte
}

// Open contacts nobody yet.
func Open(ctx context.Context, address *url.URL, project string, options store.Options) (*Cache, error) {
	s, err := store.Open(ctx, address, options)
	if err != nil {
		return nil, err
	}
	scope := address.Path
	if address.Scheme == "file" {
		scope = "" // Each machine may mount the folder somewhere else.
	}
	return &Cache{store: s, command: encodeCommand("git-discern-share", project, scope)}, nil
}

// Trim follows the last write.
func (c *Cache) Trim(ctx context.Context) error { return c.store.Trim(ctx) }

func (c *Cache) action(topic claim.Topic) Upload {
	return UploadOf(encodeAction(BlobOf(c.command), topic))
}

// Read returns the records on the topics. With an error, it returns those that it could read.
func (c *Cache) Read(ctx context.Context, topics []claim.Topic) ([]*claim.Record, error) {
	// The entries may take only most of the time, so that those which came are of use.
	early, cancel := withMostOfTheTime(ctx)
	defer cancel()
	entries := make([][]Blob, len(topics))
	entriesErr := gather(len(topics), func(i int) (err error) {
		entries[i], err = c.entry(early, topics[i])
		return err
	})
	topicsOf, isLatest := map[blobs.Digest][]claim.Topic{}, map[blobs.Digest]bool{}
	for i, entry := range entries {
		for age, record := range entry {
			topicsOf[record.Digest] = append(topicsOf[record.Digest], topics[i])
			isLatest[record.Digest] = isLatest[record.Digest] || age == 0
		}
	}
	digests := slices.Sorted(maps.Keys(topicsOf))
	records := make([]*claim.Record, len(digests))
	recordsErr := gather(len(digests), func(i int) (err error) {
		records[i], err = c.record(ctx, digests[i], topicsOf[digests[i]])
		if !isLatest[digests[i]] && !claim.IsFault(err) {
			return nil // Earlier records are evicted in the usual course.
		}
		return err
	})
	return slices.DeleteFunc(records, func(r *claim.Record) bool { return r == nil }), worst(entriesErr, recordsErr)
}

// gather makes count requests side by side, whatever becomes of each.
func gather(count int, do func(i int) error) error {
	errs := make([]error, count)
	panicked := parallel.Each(count, store.Connections, func(i int) error {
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

// entry returns a topic's records, the latest first.
func (c *Cache) entry(ctx context.Context, topic claim.Topic) ([]Blob, error) {
	name := c.action(topic).Digest
	entry, err := c.get(ctx, entryPath(name), mostEntryBytes)
	if errors.Is(err, store.ErrAbsent) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return decodeEntry(entry, name)
}

func entryPath(name blobs.Digest) string { return "ac/" + string(name) }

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
	added := map[claim.Topic][]Blob{}
	for _, record := range slices.Backward(records) {
		stored := UploadOf(record.Bytes)
		uploads = append(uploads, stored)
		for _, topic := range record.Topics() {
			added[topic] = append(added[topic], stored.Blob)
		}
	}
	topics := slices.Collect(maps.Keys(added))
	for _, topic := range topics {
		// Some hosted caches refuse an entry whose Action they do not have.
		uploads = append(uploads, c.action(topic))
	}
	// These are small, so asking first whether they are there would save nothing.
	if err := c.upload(ctx, uploads, true); err != nil {
		return err
	}
	return each(ctx, len(topics), func(ctx context.Context, i int) error {
		return c.addToEntry(ctx, topics[i], added[topics[i]])
	})
}

// addToEntry may lose the record of a push at the same moment, which costs somebody a second run.
func (c *Cache) addToEntry(ctx context.Context, topic claim.Topic, added []Blob) error {
	earlier, err := c.entry(ctx, topic)
	if claim.IsFault(err) {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(record Blob) bool { return slices.Contains(added, record) })
	records, name := slices.Concat(added, earlier), c.action(topic).Digest
	entry := encodeEntry(name, records[:min(len(records), mostRecords)]...)
	return c.store.Put(ctx, entryPath(name), store.ContentOf(entry))
}

// TryWrite stores a small blob that every push stores anyway.
func (c *Cache) TryWrite(ctx context.Context) error {
	return c.upload(ctx, []Upload{UploadOf(c.command)}, true)
}

// each makes count requests side by side. The first error ends the others.
func each(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return parallel.Each(count, store.Connections, func(i int) error {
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
