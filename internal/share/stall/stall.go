// Package stall judges transfers by their progress, and not by how long they take.
package stall

import (
	"context"
	"sync"
	"time"
)

const (
	// leastProgress is how many bytes count as progress, so that a trickle cannot hold a command for ever.
	leastProgress = 4 << 10
	// Sent bytes wait in buffers where their progress cannot be seen. They get the time
	// that they would take at slowestRate, in bytes a second, up to mostBuffered of them.
	slowestRate  = 128 << 10
	mostBuffered = 16 << 20
)

// A Watch follows all transfers with one peer together, since they share one link.
type Watch struct {
	mu       sync.Mutex
	patience time.Duration
	// moved is the time of the last progress, and uncounted the bytes since.
	moved     time.Time
	uncounted int64
	// buffered counts the bytes that were sent and are not yet answered.
	buffered int64
}

// NewWatch gives up on a peer once nothing has moved for the time of patience.
func NewWatch(patience time.Duration) *Watch { return &Watch{patience: patience} }

// WaitAtLeast raises the patience.
func (w *Watch) WaitAtLeast(patience time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.patience = max(w.patience, patience)
}

// A Transfer is one exchange with the peer.
type Transfer struct {
	watch  *Watch
	cancel context.CancelCauseFunc
	// These are guarded by the watch's mutex.
	sent     int64
	hasEnded bool
}

// Begin returns a context that ends with context.DeadlineExceeded as its cause when the peer stalls.
// The caller must call End.
func (w *Watch) Begin(ctx context.Context) (context.Context, *Transfer) {
	ctx, cancel := context.WithCancelCause(ctx)
	began := time.Now()
	go func() {
		for left := w.Left(began); left > 0; left = w.Left(began) {
			// An answer to another transfer may shorten the time that is left.
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(left, time.Second)):
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, &Transfer{watch: w, cancel: cancel}
}

// Left is how much longer a transfer that began then may go without progress.
func (w *Watch) Left(began time.Time) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	quiet := min(time.Since(began), time.Since(w.moved))
	draining := time.Duration(min(w.buffered, mostBuffered)) * time.Second / slowestRate
	return w.patience + draining - quiet
}

// Received notes bytes that came from the peer.
func (t *Transfer) Received(count int64) {
	w := t.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.uncounted += count; w.uncounted >= leastProgress {
		w.moved, w.uncounted = time.Now(), 0
	}
}

// Sent notes bytes that were handed to the network.
func (t *Transfer) Sent(count int64) {
	t.Received(count)
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	if !t.hasEnded {
		t.sent += count
		t.watch.buffered += count
	}
}

// Answered notes that the peer has done what was asked.
func (t *Transfer) Answered() { t.Received(leastProgress) }

// End frees the transfer's context. It may be called twice.
func (t *Transfer) End() {
	t.cancel(nil)
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	t.watch.buffered -= t.sent
	t.sent, t.hasEnded = 0, true
}
