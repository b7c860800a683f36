package digests

import (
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

// A table maps sums to sums. Its files are only appended to, and searched from the end,
// so it needs no parser and no lock. A damaged row is not found, nor are those before one that is cut short.
type table struct {
	dir    string
	shards [tableShards]tableShard
}

type tableShard struct {
	mu     sync.Mutex
	isRead bool
	// stored has the rows of its file, and added those that came after.
	stored, added []byte
	// saved is how many bytes of added the file has by now.
	saved int
}

func (t *table) path(shard int) string { return filepath.Join(t.dir, "table-"+strconv.Itoa(shard)) }

func shardOf(key Sum) int { return int(key[len(key)-1]) % tableShards }

func readRows(path string) []byte {
	rows, _ := smallfile.Read(path, 4*rowsPerShard*rowBytes)
	return rows
}

func (t *table) get(key Sum) (value Sum, found bool) {
	shard := &t.shards[shardOf(key)]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	if value, found = findRow(shard.added, key); found {
		return value, true
	}
	if !shard.isRead && t.dir != "" {
		shard.stored, shard.isRead = readRows(t.path(shardOf(key))), true
	}
	return findRow(shard.stored, key)
}

func findRow(rows []byte, key Sum) (value Sum, found bool) {
	start := binary.NativeEndian.Uint64(key[:])
	for at := len(rows) - rowBytes; at >= 0; at -= rowBytes {
		if binary.NativeEndian.Uint64(rows[at:]) != start {
			continue
		}
		body, checksum := rows[at:at+rowBytes-crc32.Size], rows[at+rowBytes-crc32.Size:]
		if Sum(body) == key && crc32.ChecksumIEEE(body) == binary.BigEndian.Uint32(checksum) {
			return Sum(body[len(key):]), true
		}
	}
	return Sum{}, false
}

func (t *table) put(key, value Sum) {
	shard := &t.shards[shardOf(key)]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	start := len(shard.added)
	shard.added = append(append(shard.added, key[:]...), value[:]...)
	shard.added = binary.BigEndian.AppendUint32(shard.added, crc32.ChecksumIEEE(shard.added[start:]))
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
	fresh := s.added[s.saved:]
	if len(fresh) == 0 {
		return nil
	}
	s.saved = len(s.added)
	stamp := Lstat(path)
	if !stamp.Exists() {
		if err := adminstate.MakeFolder(filepath.Dir(path)); err != nil {
			return err
		}
	}
	if most := rowsPerShard * rowBytes; int(stamp.Size)+len(fresh) > most {
		rows := append(readRows(path), fresh...)
		return atomicfile.WriteUnsynced(path, rows[max(len(rows)-most/2, 0):], adminstate.FileMode(path))
	}
	return record.Append(path, fresh)
}
