package gitremote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// WriteAs chooses the ref that Write changes, by a key of the signers file.
func (r *Remote) WriteAs(key ssh.PublicKey) {
	r.own = Prefix + string(blobs.DigestOf(key.Marshal())[:16])
}

func (r *Remote) ownAmong(refs []git.Ref) git.Ref {
	if at := slices.IndexFunc(refs, func(ref git.Ref) bool { return ref.Name == r.own }); at >= 0 {
		return refs[at]
	}
	return git.Ref{Name: r.own}
}

// Write adds records to the signer's ref, at each of the remote's push URLs.
func (r *Remote) Write(ctx context.Context, records []*claim.Record) error {
	err := r.atEachTarget(ctx, func(target *git.Mirror) error { return r.writeTo(ctx, target, records) })
	if err == nil {
		r.removeExpired(ctx)
	}
	r.isFetched = false
	return err
}

// TryWrite finds out whether the remote would take a push, but for its hooks.
func (r *Remote) TryWrite(ctx context.Context) error {
	return r.atEachTarget(ctx, func(target *git.Mirror) error {
		err := r.push(ctx, target, r.ownAmong(r.refs), nil, true)
		if errors.Is(err, git.ErrRejected) {
			return nil // A dry run is rejected only for its lease, which a real push would renew.
		}
		return err
	})
}

// atEachTarget goes on past a failure, as git push does, and returns the first.
func (r *Remote) atEachTarget(ctx context.Context, do func(*git.Mirror) error) (first error) {
	if !r.isFetched {
		if err := r.fetch(ctx); err != nil {
			return err
		}
	}
	targets, err := r.mirror.PushTargets(ctx)
	if err != nil {
		return err
	}
	for i, target := range targets {
		err := do(target)
		if err != nil && len(targets) > 1 {
			err = &TargetError{Number: i + 1, Err: err}
		}
		first = cmp.Or(first, err)
	}
	return first
}

// A TargetError is a failure at one of several push URLs. It goes by number, since a URL may hold a password.
type TargetError struct {
	Number int
	Err    error
}

func (e *TargetError) Error() string { return fmt.Sprintf("at its push URL %d, %v", e.Number, e.Err) }
func (e *TargetError) Unwrap() error { return e.Err }

// writeTo starts again from what another push with the same key left, if that one comes first.
func (r *Remote) writeTo(ctx context.Context, target *git.Mirror, records []*claim.Record) error {
	// A rejection that leaves the ref as it was is most likely for good, but may be for a lock.
	const mostInVain, mostTries = 3, 50
	old, inVain := r.ownAmong(r.refs), 0
	for tries := 1; ; tries++ {
		rejection := r.push(ctx, target, old, records, false)
		if !errors.Is(rejection, git.ErrRejected) {
			return rejection
		}
		if inVain++; inVain == mostInVain || tries == mostTries {
			return rejection
		}
		time.Sleep(rand.N(100 * time.Millisecond))
		refs, err := r.mirror.fetch(ctx, target, r.own, mostBytes, r.watch)
		if err != nil {
			return err
		}
		if now := r.ownAmong(refs); now.ID != old.ID {
			old, inVain = now, 0
		}
	}
}

func (r *Remote) push(
	ctx context.Context, target *git.Mirror, old git.Ref, records []*claim.Record, dryRun bool,
) error {
	earlier, err := r.recordsOf(ctx, old)
	if err != nil {
		return err
	}
	var file []byte
	for _, record := range slices.Concat(keep(earlier, keptBytes), records) {
		file = append(file, record.Bytes...)
	}
	if len(file) > mostRefBytes {
		return errors.New("these passes are past the limit of 16 MiB for a Git remote")
	}
	commit, err := r.mirror.Commit(ctx, "Passes signed for git discern share", fileName, file)
	if err != nil {
		return err
	}
	return r.watched(ctx, len(file), func(ctx context.Context) error { return target.Push(ctx, old, commit, dryRun) })
}

// watched runs a push. Git does not show its progress, so it gets the time that its size could take.
func (r *Remote) watched(ctx context.Context, size int, push func(context.Context) error) error {
	ctx, transfer := r.watch.Begin(ctx)
	defer transfer.End()
	transfer.Sent(int64(size))
	err := push(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// recordsOf lists a ref's records, oldest first. It keeps the bytes of those
// that cannot be parsed, which a newer release may have written.
func (r *Remote) recordsOf(ctx context.Context, ref git.Ref) (records []*claim.Record, err error) {
	if ref.ID == "" {
		return nil, nil
	}
	err = r.eachFile(ctx, []git.Ref{ref}, func(_ git.Ref, file []byte) {
		next := time.Now()
		for _, encoded := range slices.Backward(slices.Collect(claim.Split(bytes.Clone(file)))) {
			record, err := claim.Parse(encoded)
			if err != nil {
				// A record of unknown date is no newer than the next, and expires with it.
				record = &claim.Record{Bytes: encoded}
				record.At = next
			}
			// Without its end, it would swallow the next record.
			if claim.HasEnd(encoded) {
				records, next = append(records, record), record.At
			}
		}
	})
	slices.Reverse(records)
	return records, err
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

// removeExpired deletes one ref whose latest record has expired, so that those
// of keys which have left do not pile up. Failing to is no loss.
func (r *Remote) removeExpired(ctx context.Context) {
	var expired git.Ref
	_ = r.eachFile(ctx, r.refs, func(ref git.Ref, file []byte) {
		if expired.Name != "" || ref.Name == r.own {
			return
		}
		var latest []byte
		for encoded := range claim.Split(file) {
			latest = encoded
		}
		if record, err := claim.Parse(latest); err == nil && record.HasExpired(time.Now()) {
			expired = ref
		}
	})
	if expired.Name != "" {
		_ = r.watched(ctx, 0, func(ctx context.Context) error { return r.mirror.Push(ctx, expired, "", false) })
	}
}
