package trace

import (
	"context"
	"errors"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// Unsupported says why jobs are never watched on this operating system.
const Unsupported = "only Linux lets a program watch what another opens"

// Check returns that reason.
func Check() error { return errors.New(Unsupported) }

// A Watcher refuses every script.
type Watcher struct{}

// New returns a Watcher.
func New(Options) *Watcher { return &Watcher{} }

// Run returns ErrRefused.
func (*Watcher) Run(context.Context, proc.Script) error { return ErrRefused }

// Finish returns a Trace that has only the reason.
func (*Watcher) Finish(context.Context) *Trace { return &Trace{Refused: Unsupported} }
