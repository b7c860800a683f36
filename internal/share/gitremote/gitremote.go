// Package gitremote keeps records on a Git remote. Each signer has one ref, so
// pushers seldom meet, and each ref is one commit of recent records, so a fetch stays small.
package gitremote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

const (
	// Prefix begins the name of every ref.
	Prefix   = "refs/discern/share/"
	fileName = "records"

	// keptBytes is how much of its earlier records a ref keeps.
	keptBytes = 512 << 10
	// The limits of what is read, which also hold the largest push.
	mostRefBytes = 16 << 20
	mostBytes    = 64 << 20
	mostRefs     = 1000
)

// A Remote is a store of records. It is not safe for concurrent use. Close it when done.
type Remote struct {
	mirror *mirror
	// own is the ref that Write changes.
	own string
	// fetched is nil until the first fetch.
	fetched []shelf
}

// A shelf is one ref and its records, oldest first.
type shelf struct {
	git.Ref
	records []*claim.Record
	// stored also has the bytes of those that cannot be parsed, which a newer release may have written.
	stored  []*claim.Record
	problem error
}

// Open contacts nobody yet. With readOnly, nothing is written in the repository.
func Open(ctx context.Context, repo *git.Repo, name string, readOnly bool) (*Remote, error) {
	settings, err := repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	if settings.Get("remote."+name+".url") == "" && !strings.ContainsAny(name, "/:") {
		return nil, errors.New("this clone has no such remote")
	}
	m, err := openMirror(ctx, repo, name, readOnly)
	if err != nil {
		return nil, err
	}
	return &Remote{mirror: m}, nil
}

// Close frees the mirror.
func (r *Remote) Close() { r.mirror.close() }

// WriteAs chooses the ref that Write changes, by a key of the signers file.
func (r *Remote) WriteAs(key ssh.PublicKey) {
	r.own = Prefix + string(blobs.DigestOf(key.Marshal())[:16])
}

func (r *Remote) fetch(ctx context.Context) error {
	refs, err := r.mirror.fetch(ctx, mostBytes)
	var files [][]byte
	if err == nil {
		refs = refs[:min(len(refs), mostRefs)]
		files, err = r.mirror.Files(ctx, refs, fileName, mostRefBytes, mostBytes)
	}
	if err != nil {
		// The fault may be the mirror's, and it costs little to fill again.
		r.mirror.isSuspect = ctx.Err() == nil
		return err
	}
	r.fetched = make([]shelf, len(refs))
	return parallel.Each(len(refs), runtime.NumCPU(), func(i int) error {
		r.fetched[i] = readShelf(ctx, refs[i], files[i])
		return ctx.Err()
	})
}

func readShelf(ctx context.Context, ref git.Ref, file []byte) shelf {
	s, isUnparsed := shelf{Ref: ref}, map[*claim.Record]bool{}
	if file == nil {
		s.problem = claim.Unusable(ref.Name + " holds no records, or too many")
	}
	for encoded := range claim.Split(file) {
		if ctx.Err() != nil {
			break
		}
		if record, err := claim.Parse(encoded); err != nil {
			s.problem = fmt.Errorf("in %s, %w", ref.Name, err)
			if claim.HasEnd(encoded) { // Without its end, it would swallow the next record.
				unparsed := &claim.Record{Bytes: encoded}
				s.stored, isUnparsed[unparsed] = append(s.stored, unparsed), true
			}
		} else {
			s.records, s.stored = append(s.records, record), append(s.stored, record)
		}
	}
	// A record of unknown date is no newer than the next, and expires with it.
	next := time.Now()
	for _, record := range slices.Backward(s.stored) {
		if isUnparsed[record] {
			record.At = next
		}
		next = record.At
	}
	return s
}

// Read returns the records on the topics. With an error, it returns those that it could read.
func (r *Remote) Read(ctx context.Context, topics []claim.Topic) (records []*claim.Record, err error) {
	err = r.fetch(ctx)
	wanted := make(map[claim.Topic]bool, len(topics))
	for _, topic := range topics {
		wanted[topic] = true
	}
	for _, s := range r.fetched {
		err = cmp.Or(err, s.problem)
		for _, record := range s.records {
			if slices.ContainsFunc(record.Topics(), func(topic claim.Topic) bool { return wanted[topic] }) {
				records = append(records, record)
			}
		}
	}
	return records, err
}

func (r *Remote) ownShelf() shelf {
	if at := slices.IndexFunc(r.fetched, func(s shelf) bool { return s.Name == r.own }); at >= 0 {
		return r.fetched[at]
	}
	return shelf{Ref: git.Ref{Name: r.own}}
}

// Write adds records to the signer's ref. If another push with the same key
// comes first, it starts again from what that one left.
func (r *Remote) Write(ctx context.Context, records []*claim.Record) error {
	// A rejection that leaves the ref as it was is most likely for good, but may be for a lock.
	const mostInVain = 3
	if r.fetched == nil {
		if err := r.fetch(ctx); err != nil {
			return err
		}
	}
	for inVain := 1; ; inVain++ {
		before := r.ownShelf()
		err := r.push(ctx, before, records, false)
		if err == nil {
			r.removeExpired(ctx)
			r.fetched = nil
		}
		if !errors.Is(err, git.ErrRejected) || inVain == mostInVain {
			return err
		}
		time.Sleep(rand.N(100 * time.Millisecond))
		if err := r.fetch(ctx); err != nil {
			return err
		}
		if r.ownShelf().ID != before.ID {
			inVain = 0
		}
	}
}

// TryWrite finds out whether the remote would take a push, but for its hooks.
func (r *Remote) TryWrite(ctx context.Context) error { return r.push(ctx, r.ownShelf(), nil, true) }

func (r *Remote) push(ctx context.Context, old shelf, records []*claim.Record, dryRun bool) error {
	var file []byte
	for _, record := range slices.Concat(keep(old.stored, keptBytes), records) {
		file = append(file, record.Bytes...)
	}
	if len(file) > mostRefBytes {
		return errors.New("these passes are past the limit of 16 MiB for a Git remote")
	}
	commit, err := r.mirror.Commit(ctx, "Passes signed for git discern share", fileName, file)
	if err != nil {
		return err
	}
	return r.mirror.Push(ctx, old.Ref, commit, dryRun)
}

// Lasting leaves out the records that their refs will soon drop, so that a push does not rely on them.
func (r *Remote) Lasting(records []*claim.Record) []*claim.Record {
	lasts := map[*claim.Record]bool{}
	for _, s := range r.fetched {
		for _, record := range keep(s.stored, keptBytes/2) {
			lasts[record] = true
		}
	}
	return slices.DeleteFunc(records, func(record *claim.Record) bool { return !lasts[record] })
}

// keep returns as many of the latest records as there is room for.
func keep(records []*claim.Record, room int) (kept []*claim.Record) {
	for _, record := range slices.Backward(records) {
		if room -= len(record.Bytes); room >= 0 && !record.HasExpired(time.Now()) {
			kept = append(kept, record)
		}
	}
	slices.Reverse(kept)
	return kept
}

// removeExpired deletes one ref that has only expired records, so that those
// of keys which have left do not pile up. Failing to is no loss.
func (r *Remote) removeExpired(ctx context.Context) {
	isLive := func(record *claim.Record) bool { return !record.HasExpired(time.Now()) }
	for _, s := range r.fetched {
		if s.Name != r.own && s.problem == nil && !slices.ContainsFunc(s.records, isLive) {
			_ = r.mirror.Push(ctx, s.Ref, "", false)
			return
		}
	}
}
