package gitremote

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/git"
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

// fetch gives up once the mirror has grown by more than mostGrowth, since Git has no such limit.
func (m *mirror) fetch(ctx context.Context, mostGrowth int64) ([]git.Ref, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	limit := sizeOf(m.dir) + mostGrowth
	var isTooLarge atomic.Bool
	go func() {
		for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if sizeOf(m.dir) > limit {
				isTooLarge.Store(true)
				cancel()
			}
		}
	}()
	refs, err := m.Fetch(ctx, Prefix)
	if isTooLarge.Load() || sizeOf(m.dir) > limit {
		return nil, fmt.Errorf("the refs below %s are past the limit of %d MiB; delete those that hold no records", Prefix, mostGrowth>>20)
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
