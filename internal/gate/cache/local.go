// Package cache keeps the passes of jobs, by key, for every worktree of a
// repository. It is advisory: a bad entry is a miss, and a write may fail.
package cache

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/state/blobs"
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
	// Lookup leaves out the keys that it has no pass for.
	Lookup(ctx context.Context, keys []key.Key) map[key.Key]Pass
}

// A Pass says that a job passed.
type Pass struct {
	Key      key.Key       `json:"key"`
	Job      string        `json:"job"`
	Duration result.Millis `json:"duration_ms"`
	// Value is what a standard measured.
	Value *float64 `json:"value,omitempty"`
	// At is when the job ran, if its passes expire.
	At time.Time `json:"at,omitzero"`
	// Local is the local files that the pass rests on.
	Local local.Seen `json:"local,omitzero"`
	// Outputs names the manifest of the files that the job made, if it made any.
	Outputs blobs.Digest `json:"outputs,omitempty"`
	// OutputsRoot is the worktree whose path they hold, if they do. They are right only there.
	OutputsRoot string `json:"outputs_root,omitempty"`
	// Shared is set for a pass from the team.
	Shared *trust.Voucher `json:"shared,omitempty"`
	// BuiltOn has the team's passes whose outputs the job ran on, directly or not.
	BuiltOn trust.Vouchers `json:"built_on,omitempty"`
	// Tests and Tries are as in the step that passed.
	Tests *result.Tests `json:"tests,omitempty"`
	result.Tries
	// Files is set for a key.FileGroup: the files of a per_file job that have passed.
	Files []byte `json:"files,omitempty"`
	// Earlier has passes on the same key with other local files or another OutputsRoot, as two worktrees may have.
	Earlier []Pass `json:"earlier,omitempty"`
}

// Variants lists the pass and the earlier ones, the latest first.
func (p Pass) Variants() []Pass {
	earlier := p.Earlier
	p.Earlier = nil
	return append([]Pass{p}, earlier...)
}

func (p Pass) holdsWhere(other Pass) bool {
	return p.Local.Equal(other.Local) && p.OutputsRoot == other.OutputsRoot
}

// Local is the Cache in the repository's common directory.
type Local struct {
	admin  adminstate.Dirs
	shards record.Shards
}

// Open reads nothing yet.
func Open(admin adminstate.Dirs) Local {
	return Local{admin, record.Shards{Dir: admin.Path(adminstate.StoredResults), PerShard: shardEntries, Lifetime: lifetime}}
}

func (s Local) path(k key.Key) string { return s.shards.Path(string(k)) }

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
	const mostEarlier = 7
	if old, found := s.get(pass.Key); found {
		// Replacing a file is slow on ext4, and a new duration alone is not worth it.
		isOwn := old.Shared == nil && pass.Shared == nil && len(old.BuiltOn)+len(pass.BuiltOn) == 0
		if isOwn && old.Value == nil && old.Files == nil && old.Tries == pass.Tries && old.At.Equal(pass.At) && old.Outputs == pass.Outputs && old.holdsWhere(pass) {
			return s.Touch(pass.Key)
		}
		others := slices.DeleteFunc(old.Variants(), func(other Pass) bool { return other.holdsWhere(pass) })
		pass.Earlier = others[:min(len(others), mostEarlier)]
	}
	if err := record.WriteUnsynced(s.path(pass.Key), pass); err != nil {
		return err
	}
	s.shards.Trim(string(pass.Key))
	return nil
}

// Forget removes the passes that a failure on the same key has disproved.
func (s Local) Forget(k key.Key, isDisproved func(Pass) bool) error {
	// A read-only mount refuses to remove even what is not there.
	stored, found := s.get(k)
	kept := slices.DeleteFunc(stored.Variants(), isDisproved)
	switch {
	case !found || len(kept) == len(stored.Variants()):
		return nil
	case len(kept) == 0:
		return record.Remove(s.path(k))
	}
	kept[0].Earlier = kept[1:]
	return record.WriteUnsynced(s.path(k), kept[0])
}
