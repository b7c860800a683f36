package main

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// heartbeat keeps a client that times out on silence waiting for a long job.
const heartbeat = 10 * time.Second

// progress turns each line that a command prints on stderr into a notification.
type progress struct {
	notify func(message string)

	mu      sync.Mutex
	pending []byte
	silence *time.Timer
	stopped bool
}

func newProgress(notify func(message string)) *progress {
	p := &progress{notify: notify}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silence = time.AfterFunc(heartbeat, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.send("still running")
	})
	return p
}

func (p *progress) Write(chunk []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = append(p.pending, chunk...)
	whole := bytes.LastIndexByte(p.pending, '\n') + 1
	for line := range bytes.Lines(p.pending[:whole]) {
		p.send(string(bytes.TrimSpace(line)))
	}
	p.pending = p.pending[whole:]
	return len(chunk), nil
}

func (p *progress) send(message string) {
	if !p.stopped && message != "" {
		p.notify(message)
		p.silence.Reset(heartbeat)
	}
}

// stop sees to it that no notification follows the call's result.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.silence.Stop()
}

// notifier sends to the client, if that asked for progress.
func notifier(ctx context.Context, request *mcp.CallToolRequest) func(message string) {
	params := mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken()}
	return func(message string) {
		if params.ProgressToken != nil {
			params.Progress, params.Message = params.Progress+1, message
			// A connection that has failed cancels the call by itself.
			_ = request.Session.NotifyProgress(ctx, new(params))
		}
	}
}
