package stall

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// The clock in these tests is a simulated one.
func TestWhenATransferIsGivenUp(t *testing.T) {
	const patience = 2 * time.Second
	everySecond := func(times int, do func()) {
		for range times {
			time.Sleep(time.Second)
			do()
		}
	}
	for name, c := range map[string]struct {
		act  func(own, other *Transfer)
		want time.Duration
	}{
		"silence": {func(_, _ *Transfer) {}, patience},
		"steady progress": {
			func(own, _ *Transfer) { everySecond(60, func() { own.Received(leastProgress) }) }, time.Minute + patience,
		},
		"progress of another on the same link": {
			func(_, other *Transfer) { everySecond(60, other.Answered) }, time.Minute + patience,
		},
		"a trickle":          {func(own, _ *Transfer) { everySecond(1, func() { own.Received(1) }) }, patience},
		"bytes in a buffer":  {func(own, _ *Transfer) { own.Sent(10 * slowestRate) }, 10*time.Second + patience},
		"more than may wait": {func(own, _ *Transfer) { own.Sent(1 << 40) }, 128*time.Second + patience},
		"bytes that were answered": {
			func(_, other *Transfer) { other.Sent(mostBuffered); everySecond(1, other.End) }, patience,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			watch, began := NewWatch(patience), time.Now()
			ctx, own := watch.Begin(t.Context())
			_, other := watch.Begin(t.Context())
			c.act(own, other)
			<-ctx.Done()
			if took := time.Since(began); took != c.want || !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
				t.Errorf("%s: ended after %v, want %v: %v", name, took, c.want, context.Cause(ctx))
			}
		})
	}
}
