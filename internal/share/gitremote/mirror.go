package gitremote

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/share/stall"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

// A mirror keeps what was fetched, so that the next fetch brings only what has changed.
type mirror struct {
	*git.Mirror
	dir     string
	release func()
	// isSuspect has it thrown away when it is closed.
	isSuspect bool
}

// openMirror never waits: where the repository's mirror is in use or cannot be
// written, it makes one in temp.
func openMirror(ctx context.Context, repo *git.Repo, remote string, readOnly bool) (*mirror, error) {
	if !readOnly {
		if held, err := lock.Try("share", repo.Admin.Path(adminstate.ShareLock)); err == nil {
			m := &mirror{dir: repo.Admin.Path(adminstate.ShareMirror), release: func() { _ = held.Release() }}
			if isWorn(m.dir) {
				_ = os.RemoveAll(m.dir)
			}
			if m.Mirror, err = repo.Mirror(ctx, m.dir, remote); err == nil {
				return m, nil
			}
			m.isSuspect = true
			m.close()
		}
	}
	work, err := tempdir.Work.Create()
	if err != nil {
		return nil, err
	}
	m := &mirror{dir: filepath.Join(work.Path, "mirror"), release: work.Remove}
	if m.Mirror, err = repo.Mirror(ctx, m.dir, remote); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// fetch goes by how the mirror grows. It gives up when that stalls, or is past mostGrowth, since Git has neither limit.
func (m *mirror) fetch(
	ctx context.Context, from *git.Mirror, prefix string, mostGrowth int64, watch *stall.Watch,
) ([]git.Ref, error) {
	ctx, transfer := watch.Begin(ctx)
	defer transfer.End()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	errTooLarge := fmt.Errorf(
		"the refs below %s are past the limit of %d MiB; delete those that hold no records", Prefix, mostGrowth>>20)
	before := sizeOf(m.dir)
	go func() {
		largest := before
		for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if size := sizeOf(m.dir); size > largest {
				transfer.Received(size - largest)
				largest = size
			}
			if largest > before+mostGrowth {
				cancel(errTooLarge)
			}
		}
	}()
	refs, err := from.Fetch(ctx, prefix)
	if sizeOf(m.dir) > before+mostGrowth {
		return nil, errTooLarge
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return refs, err
}

func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

func (m *mirror) close() {
	if m.isSuspect {
		_ = os.RemoveAll(m.dir)
	}
	m.release()
}

// isWorn reports whether a mirror has grown large with old fetches, or has the
// lock file of a Git that was killed. Starting afresh stands in for git gc.
func isWorn(dir string) (worn bool) {
	const mostObjectFiles, mostSize = 300, 32 << 20
	var objectFiles, size int64
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			if size += info.Size(); strings.HasPrefix(path, filepath.Join(dir, "objects")) {
				objectFiles++
			}
			worn = worn || strings.HasSuffix(path, ".lock")
		}
		return nil
	})
	return worn || objectFiles > mostObjectFiles || size > mostSize
}
