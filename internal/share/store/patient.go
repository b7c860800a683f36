package store

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/git-discern/git-discern/internal/share/stall"
)

// The pauses between tries double from firstPause, and come to about 3 seconds in all.
const (
	firstPause = 100 * time.Millisecond
	mostTries  = 6
)

// A transientError is a failure that may pass.
type transientError struct {
	error
	// retryAfter is how long the server asked to be left alone.
	retryAfter time.Duration
}

func (e *transientError) Unwrap() error { return e.error }

// patient gives every kind of store the same manners: it tries again after a
// failure that may pass, and gives up when nothing moves.
type patient struct {
	Store
	watch *stall.Watch
	// answers counts the requests that have succeeded.
	answers atomic.Int64
}

func (p *patient) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	ctx, transfer := p.watch.Begin(ctx)
	var body io.ReadCloser
	err := p.retry(ctx, transfer, func() (err error) {
		body, err = p.Store.Get(ctx, name)
		return err
	})
	if err != nil {
		transfer.End()
		return nil, err
	}
	return &download{ctx: ctx, body: body, transfer: transfer}, nil
}

func (p *patient) Size(ctx context.Context, name string) (size int64, err error) {
	ctx, transfer := p.watch.Begin(ctx)
	defer transfer.End()
	err = p.retry(ctx, transfer, func() (err error) {
		size, err = p.Store.Size(ctx, name)
		return err
	})
	return size, err
}

func (p *patient) Put(ctx context.Context, name string, content Content) error {
	ctx, transfer := p.watch.Begin(ctx)
	defer transfer.End()
	watched := Content{Size: content.Size, Open: func() (io.ReadCloser, error) {
		body, err := content.Open()
		if err != nil {
			return nil, err
		}
		return upload{body, transfer}, nil
	}}
	return p.retry(ctx, transfer, func() error { return p.Store.Put(ctx, name, watched) })
}

func (p *patient) retry(ctx context.Context, transfer *stall.Transfer, try func() error) error {
	began, answers := time.Now(), p.answers.Load()
	for failures := 1; ; failures++ {
		err := try()
		if err == nil || errors.Is(err, ErrAbsent) {
			transfer.Answered()
			p.answers.Add(1)
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		transient, mayPass := errors.AsType[*transientError](err)
		if !mayPass {
			return err
		}
		// A store that answers other requests is only rationing them.
		if now := p.answers.Load(); now != answers {
			answers, failures = now, min(failures, mostTries/2)
		}
		backoff := firstPause << (failures - 1)
		pause := max(transient.retryAfter, backoff*3/4+rand.N(backoff/2))
		if failures == mostTries || pause >= p.timeLeft(ctx, began) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (p *patient) timeLeft(ctx context.Context, began time.Time) time.Duration {
	left := p.watch.Left(began)
	if deadline, has := ctx.Deadline(); has {
		return min(left, time.Until(deadline))
	}
	return left
}

// A download is a stream that tells of its progress.
type download struct {
	ctx      context.Context
	body     io.ReadCloser
	transfer *stall.Transfer
}

func (d *download) Read(buffer []byte) (int, error) {
	n, err := d.body.Read(buffer)
	d.transfer.Received(int64(n))
	if err == nil {
		return n, nil
	}
	// A server that sees the request given up may end its answer as if that were whole.
	if d.ctx.Err() != nil {
		return n, context.Cause(d.ctx)
	}
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, withoutAnswer(err)
}

func (d *download) Close() error {
	defer d.transfer.End()
	return d.body.Close()
}

// An upload is a stream that tells of its progress.
type upload struct {
	io.ReadCloser
	transfer *stall.Transfer
}

func (u upload) Read(buffer []byte) (int, error) {
	n, err := u.ReadCloser.Read(buffer)
	u.transfer.Sent(int64(n))
	return n, err
}
