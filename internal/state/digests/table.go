package digests

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// A Sum is the first half of a SHA-256.
type Sum [16]byte

// SumOf hashes data.
func SumOf(data []byte) Sum {
	sum := sha256.Sum256(data)
	return Sum(sum[:])
}

// Sum returns what compute gave when the subject last had this stamp, or calls it.
// Unlike Remember, it is cheap enough for each of a hundred thousand files.
func (m *Memo) Sum(subject string, stamp Stamp, compute func() Sum) Sum {
	key := keyOf(subject, stamp)
	if sum, found := m.table.get(key); found {
		return sum
	}
	// A file that has only just been written may be written again, and keep its stamp.
	isRecent := stamp.IsRecent()
	sum := compute()
	if !isRecent {
		m.table.put(key, sum)
	}
	return sum
}

// Recall returns what Sum would, if that needs no work.
func (m *Memo) Recall(subject string, stamp Stamp) (sum Sum, found bool) {
	return m.table.get(keyOf(subject, stamp))
}

// Is is Sum for a yes or no.
func (m *Memo) Is(subject string, stamp Stamp, compute func() bool) bool {
	yes := Sum{1}
	return yes == m.Sum(subject, stamp, func() Sum {
		if compute() {
			return yes
		}
		return Sum{}
	})
}

func keyOf(subject string, stamp Stamp) Sum {
	var room [256]byte
	return SumOf(append(stamp.AppendTo(room[:0]), subject...))
}

// A row is a key, a value, and a checksum of both.
const (
	rowBytes    = 2*len(Sum{}) + crc32.Size
	tableShards = 64
	// rowsPerShard bounds the table at half a million rows, in 19 MB.
	rowsPerShard = 8192
)

// A table maps sums to sums. Its files are only appended to and searched as bytes,
// so it needs no parser and no lock, and damage spoils only the rows that it hits.
type table struct {
	dir    string
	shards [tableShards]tableShard
}

type tableShard struct {
	mu     sync.Mutex
	isRead bool
	rows   []byte
	// saved is how many bytes of rows the file has.
	saved int
}

func (t *table) path(shard int) string { return filepath.Join(t.dir, "table-"+strconv.Itoa(shard)) }

// lock returns the shard of a key, which the caller unlocks.
func (t *table) lock(key Sum) *tableShard {
	number := int(key[len(key)-1]) % tableShards
	shard := &t.shards[number]
	shard.mu.Lock()
	if !shard.isRead && t.dir != "" {
		shard.rows, _ = smallfile.Read(t.path(number), 4*rowsPerShard*rowBytes)
		shard.isRead, shard.saved = true, len(shard.rows)
	}
	return shard
}

func (t *table) get(key Sum) (value Sum, found bool) {
	shard := t.lock(key)
	defer shard.mu.Unlock()
	for rest := shard.rows; ; rest = rest[1:] {
		at := bytes.Index(rest, key[:])
		if at < 0 || len(rest)-at < rowBytes {
			return Sum{}, false
		}
		rest = rest[at:]
		body, checksum := rest[:rowBytes-crc32.Size], rest[rowBytes-crc32.Size:]
		if crc32.ChecksumIEEE(body) == binary.BigEndian.Uint32(checksum) {
			return Sum(body[len(key):]), true
		}
	}
}

func (t *table) put(key, value Sum) {
	shard := t.lock(key)
	defer shard.mu.Unlock()
	start := len(shard.rows)
	shard.rows = append(append(shard.rows, key[:]...), value[:]...)
	shard.rows = binary.BigEndian.AppendUint32(shard.rows, crc32.ChecksumIEEE(shard.rows[start:]))
}

func (t *table) save() {
	if t.dir == "" {
		return
	}
	for number := range t.shards {
		debuglog.Ignore(t.shards[number].save(t.path(number)), "save digests")
	}
}

func (s *tableShard) save(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := s.rows[s.saved:]
	if len(fresh) == 0 {
		return nil
	}
	s.saved = len(s.rows)
	if err := adminstate.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if most := rowsPerShard * rowBytes; len(s.rows) > most {
		return atomicfile.WriteUnsynced(path, s.rows[len(s.rows)-most/2:], adminstate.FileMode(path))
	}
	return record.Append(path, fresh)
}
