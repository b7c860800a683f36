package runner

import (
	"context"
	"errors"
	"time"
)

var errTimedOut = errors.New("timed out")

// withTimeLimit ends ctx once this process has been running for limit. Time in
// which it was stopped, as by Ctrl-Z, does not count: a job could then neither
// have its output read nor its next command started, nor be seen to end.
func withTimeLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	const longestStep = 100 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	var step func(left time.Duration)
	step = func(left time.Duration) {
		began := time.Now()
		time.AfterFunc(min(left, longestStep), func() {
			// A step that took far longer than was asked for had a stop in it.
			if took := time.Since(began); took < 5*longestStep {
				left -= took
			}
			if left <= 0 {
				cancel(errTimedOut)
			} else if ctx.Err() == nil {
				step(left)
			}
		})
	}
	step(limit)
	return ctx, func() { cancel(nil) }
}
