// Package gitremote keeps records on a Git remote. Each signer has one ref, so
// pushers seldom meet, and each ref is one commit of recent records, so a fetch stays small.
package gitremote

import (
	"context"
	"errors"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/stall"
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
	watch  *stall.Watch
	// own is the ref that Write changes.
	own string
	// refs are those of the last fetch.
	refs      []git.Ref
	isFetched bool
	// lasts has those of the last Read's records that their refs will keep for a good while.
	lasts map[*claim.Record]bool
}

// Open contacts nobody yet. With readOnly, nothing is written in the repository.
func Open(ctx context.Context, repo *git.Repo, name string, readOnly bool, watch *stall.Watch) (*Remote, error) {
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
	return &Remote{mirror: m, watch: watch}, nil
}

// Close frees the mirror.
func (r *Remote) Close() { r.mirror.close() }

func (r *Remote) fetch(ctx context.Context) error {
	refs, err := r.mirror.fetch(ctx, r.mirror.Mirror, Prefix, mostBytes, r.watch)
	if err != nil {
		return r.suspecting(ctx, err)
	}
	r.refs, r.isFetched = refs[:min(len(refs), mostRefs)], true
	return nil
}

func (r *Remote) eachFile(ctx context.Context, refs []git.Ref, visit func(git.Ref, []byte)) error {
	limits := git.FileLimits{Each: mostRefBytes, All: mostBytes}
	return r.suspecting(ctx, r.mirror.EachFile(ctx, refs, fileName, limits, visit))
}

// suspecting returns err. The fault may be the mirror's, and it costs little to fill that again.
func (r *Remote) suspecting(ctx context.Context, err error) error {
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		r.mirror.isSuspect = ctx.Err() == nil
	}
	return err
}
