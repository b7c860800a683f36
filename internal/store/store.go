// Package store keeps the passes of jobs, by key, for every worktree of a
// repository. It is advisory: a bad entry is a miss, and a write may fail.
package store

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/record"
	"github.com/git-discern/git-discern/internal/result"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

const (
	lifetime = 7 * 24 * time.Hour
	// With 256 shards, this bounds the store at 16,384 small files.
	shardEntries = 64
)

// A Key is a hexadecimal digest of all that a job's verdict depends on.
type Key string

// A Pass says that a job passed.
type Pass struct {
	Key      Key           `json:"key"`
	Job      string        `json:"job"`
	Duration result.Millis `json:"duration_ms"`
	// Value is what a standard measured.
	Value *float64 `json:"value,omitempty"`
}

// A Store is a repository's passes.
type Store struct{ dir string }

// Open reads nothing yet.
func Open(admin adminstate.Dirs) Store { return Store{admin.Path(adminstate.StoredResults)} }

func (s Store) path(key Key) string { return filepath.Join(s.dir, string(key[:2]), string(key[2:])) }

// Get returns the pass under key. It writes nothing.
func (s Store) Get(key Key) (Pass, bool) {
	if info, err := os.Stat(s.path(key)); err != nil || time.Since(info.ModTime()) > lifetime {
		return Pass{}, false
	}
	pass, err := record.Read[Pass](s.path(key))
	return pass, err == nil && pass.Key == key
}

// Used starts a pass's lifetime anew.
func (s Store) Used(key Key) error { return os.Chtimes(s.path(key), time.Time{}, time.Now()) }

// Put stores a pass, and trims the shard that it falls in.
func (s Store) Put(pass Pass) error {
	// Replacing a file is slow on ext4, and a new time alone is not worth it.
	if old, found := s.Get(pass.Key); found && old.Value == nil {
		return s.Used(pass.Key)
	}
	if err := record.WriteUnsynced(s.path(pass.Key), pass); err != nil {
		return err
	}
	trim(filepath.Dir(s.path(pass.Key)))
	return nil
}

// Forget removes a pass that a later failure has put in doubt.
func (s Store) Forget(key Key) error {
	// A read-only mount refuses to remove even what is not there.
	if _, found := s.Get(key); !found {
		return nil
	}
	return record.Remove(s.path(key))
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
