package cache

import (
	"os"
	"time"

	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Failure says that a job failed here on a key. It outranks what others say of that key.
type Failure struct {
	Job string `json:"job"`
}

// failures outlast every record that was signed before them.
func (s Local) failures() record.Shards {
	return record.Shards{Dir: s.admin.Path(adminstate.FailedKeys), PerShard: shardEntries, Lifetime: trust.RecordLifetime}
}

// PutFailure keeps shared passes on a key from being replayed.
func (s Local) PutFailure(k key.Key, job string) error {
	defer s.failures().Trim(string(k))
	return record.WriteUnsynced(s.failures().Path(string(k)), Failure{job})
}

// HasFailed goes by the file alone, so a damaged one still counts.
func (s Local) HasFailed(k key.Key) bool {
	info, err := os.Stat(s.failures().Path(string(k)))
	return err == nil && time.Since(info.ModTime()) <= trust.RecordLifetime
}
