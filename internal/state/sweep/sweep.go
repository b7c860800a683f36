// Package sweep removes expired temp folders, a bounded page at a time, so that
// it costs little however large the temp directory has grown.
package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

const (
	// Budget is the most entries that a page inspects, and so removes.
	Budget   = 500
	interval = time.Hour
)

// Options change when a page runs, never how much it does.
type Options struct {
	Force  bool
	DryRun bool
}

// A Page is what one sweep did.
type Page struct {
	Ran       bool `json:"ran"`
	Inspected int  `json:"inspected"`
	Removed   int  `json:"removed"`
	// Reason says why a page did not run.
	Reason string `json:"reason,omitempty"`
}

type cursor struct {
	At    time.Time `json:"at"`
	After string    `json:"after"`
}

// Run sweeps one page for a repository, if one is due and nobody else is at it.
func Run(ctx context.Context, admin adminstate.Dirs, options Options) (Page, error) {
	path := admin.Path(adminstate.SweepCursor)
	notDue := Page{Reason: "a page ran within the last hour"}
	saved, due := readCursor(path, options)
	if !due {
		return notDue, nil
	}
	save := func() error { return nil }
	if !options.DryRun {
		held, err := lock.Try("sweep", admin.Path(adminstate.SweepLock))
		if errors.Is(err, lock.ErrBusy) {
			return Page{Reason: "another sweep is under way"}, nil
		} else if err != nil {
			return Page{}, err
		}
		defer held.Release()
		if saved, due = readCursor(path, options); !due {
			return notDue, nil
		}
		save = func() error { return record.WriteUnsynced(path, saved) }
	}
	// The time goes first: a page that cannot record it would run on every call.
	saved.At = time.Now()
	if err := save(); err != nil {
		return Page{}, err
	}
	page := Page{Ran: true}
	page.removeSavedFiles(admin, options)
	names, err := nextNames(ctx, os.TempDir(), saved.After)
	for _, name := range names[:min(len(names), Budget-page.Inspected)] {
		if ctx.Err() != nil {
			break
		}
		page.Inspected, saved.After = page.Inspected+1, name
		if entry := filepath.Join(os.TempDir(), name); isExpired(entry) && (options.DryRun || tempdir.RemoveAll(entry) == nil) {
			page.Removed++
		}
	}
	return page, errors.Join(err, save(), ctx.Err())
}

func readCursor(path string, options Options) (saved cursor, due bool) {
	saved, _ = record.Read[cursor](path)
	// A time in the future is a clock that was set back.
	age := time.Since(saved.At)
	return saved, options.Force || age >= interval || age < 0
}

func isExpired(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() || time.Since(info.ModTime()) < tempdir.Lifetime {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && tempdir.IsOurs(path) && !tempdir.IsLive(path)
}
