package notify

import (
	"context"
	"errors"

	"github.com/git-discern/git-discern/internal/base/proc"
)

var errNotLinux = errors.New("only Linux lets a program watch what another opens")

// Check says why nothing can be watched here.
func Check(context.Context) error { return errNotLinux }

// ServeAsLauncher has nothing to do.
func ServeAsLauncher() error { return nil }

// Watch fails as Check does.
func Watch([]string, func(*proc.Launcher)) (Trace, error) { return Trace{}, errNotLinux }
