package git

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// lacksIdentity reports whether Git failed for want of user.name and user.email.
func lacksIdentity(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failed.Stderr, "Please tell me who you are")
}

// standIn is the author of commits that are nobody's.
var standIn = []string{
	"GIT_AUTHOR_NAME=git discern", "GIT_AUTHOR_EMAIL=git-discern@localhost",
	"GIT_COMMITTER_NAME=git discern", "GIT_COMMITTER_EMAIL=git-discern@localhost",
}

type gitRunner func(context.Context, call) (string, error)

// orAsStandIn runs Git as the user or, as `git stash` does, under a stand-in's name
// if Git knows none. It is for commits that never join the project's history.
func orAsStandIn(run gitRunner) gitRunner {
	return func(ctx context.Context, c call) (string, error) {
		out, err := run(ctx, c)
		if !lacksIdentity(err) {
			return out, err
		}
		if message, ok := c.stdin.(*strings.Reader); ok {
			_, _ = message.Seek(0, io.SeekStart)
		}
		c.env = slices.Concat(c.env, standIn)
		return run(ctx, c)
	}
}
