// Package cache keeps the passes of jobs, by key, for every worktree of a
// repository. It is advisory: a bad entry is a miss, and a write may fail.
package cache

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

const (
	lifetime = 7 * 24 * time.Hour
	// With 256 shards, this bounds the store at 16,384 small files.
	shardEntries = 64
)

// A Cache answers for the passes that are known. A planner asks once, for all
// its keys, so that a slow one costs a single round trip.
type Cache interface {
	// Lookup leaves out the keys that it has no pass for. It writes nothing.
	Lookup(ctx context.Context, keys []key.Key) map[key.Key]Pass
}

// A Pass says that a job passed.
type Pass struct {
	Key      key.Key       `json:"key"`
	Job      string        `json:"job"`
	Duration result.Millis `json:"duration_ms"`
	// Value is what a standard measured.
	Value *float64 `json:"value,omitempty"`
}

// Local is the Cache in the repository's common directory.
type Local struct{ admin adminstate.Dirs }

// Open reads nothing yet.
func Open(admin adminstate.Dirs) Local { return Local{admin} }

func (s Local) path(k key.Key) string {
	return filepath.Join(s.admin.Path(adminstate.StoredResults), string(k[:2]), string(k[2:]))
}

// Lookup implements Cache.
func (s Local) Lookup(_ context.Context, keys []key.Key) map[key.Key]Pass {
	passes := map[key.Key]Pass{}
	for _, k := range keys {
		if pass, found := s.get(k); found {
			passes[k] = pass
		}
	}
	return passes
}

func (s Local) get(k key.Key) (Pass, bool) {
	if info, err := os.Stat(s.path(k)); err != nil || time.Since(info.ModTime()) > lifetime {
		return Pass{}, false
	}
	pass, err := record.Read[Pass](s.path(k))
	return pass, err == nil && pass.Key == k
}

// Touch starts a pass's lifetime anew. Asking for "now" works on another user's file too.
func (s Local) Touch(k key.Key) error { return unix.Utimes(s.path(k), nil) }

// Put stores a pass, and trims the shard that it falls in.
func (s Local) Put(pass Pass) error {
	// Replacing a file is slow on ext4, and a new time alone is not worth it.
	if old, found := s.get(pass.Key); found && old.Value == nil {
		return s.Touch(pass.Key)
	}
	if err := record.WriteUnsynced(s.path(pass.Key), pass); err != nil {
		return err
	}
	trim(filepath.Dir(s.path(pass.Key)))
	return nil
}

// Forget removes a pass after a failure on the same key.
func (s Local) Forget(k key.Key) error {
	// A read-only mount refuses to remove even what is not there.
	if _, found := s.get(k); !found {
		return nil
	}
	return record.Remove(s.path(k))
}

func trim(shard string) {
	entries, _ := os.ReadDir(shard)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if i >= shardEntries || time.Since(file.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(shard, file.Name()))
		}
	}
}
