// Package digests hashes files in bounded memory, and remembers each digest by
// the file's stat, so that nothing large is read twice.
package digests

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Memo may be used from many goroutines. The zero value remembers nothing
// beyond this process.
type Memo struct {
	shards record.Shards
	table  table

	mu    sync.Mutex
	known map[string]*entry
}

// An entry is what was worked out from some files, while they had that stamp.
type entry struct {
	// Paths are the files, if only working it out could tell which they are.
	Paths []string        `json:"paths,omitempty"`
	Stamp string          `json:"stamp"`
	Value json.RawMessage `json:"value"`

	isUnsaved bool
}

// Open reads nothing yet.
func Open(admin adminstate.Dirs) *Memo {
	dir := admin.Path(adminstate.Digests)
	return &Memo{shards: record.Shards{Dir: dir, PerShard: 16, Lifetime: 365 * 24 * time.Hour}, table: table{dir: dir}}
}

// Remember returns what compute gave when the subject last had these stamps, or calls it.
func Remember[T any](m *Memo, subject string, stamps []Stamp, compute func() T) T {
	return RememberIf(m, subject, stamps, func() (T, bool) { return compute(), true })
}

// RememberIf is Remember for work that also says whether the stamps alone decided its result.
func RememberIf[T any](m *Memo, subject string, stamps []Stamp, compute func() (T, bool)) T {
	current := combine(stamps)
	return recall(m, subject, func([]string) string { return current }, func() (T, *entry) {
		// A file that has only just been written may be written again, and keep its stamp.
		isRecent := slices.ContainsFunc(stamps, Stamp.IsRecent)
		value, holds := compute()
		if isRecent || !holds {
			return value, nil
		}
		return value, &entry{Stamp: current}
	})
}

// Trace is Remember for work that finds its files as it goes. compute must call
// stat on each file or folder before it reads that.
func Trace[T any](m *Memo, subject string, compute func(stat func(path string) Stamp) T) T {
	restat := func(paths []string) string {
		stamps := make([]Stamp, len(paths))
		for i, path := range paths {
			stamps[i] = Stat(path)
		}
		return combine(stamps)
	}
	return recall(m, subject, restat, func() (T, *entry) {
		var paths []string
		var stamps []Stamp
		isSettled := true
		value := compute(func(path string) Stamp {
			stamp := Stat(path)
			paths, stamps, isSettled = append(paths, path), append(stamps, stamp), isSettled && !stamp.IsRecent()
			return stamp
		})
		if !isSettled {
			return value, nil
		}
		return value, &entry{Paths: paths, Stamp: combine(stamps)}
	})
}

// recall keeps nothing if compute returns no entry.
func recall[T any](m *Memo, subject string, stampNow func(paths []string) string, compute func() (T, *entry)) (value T) {
	name := Of([]byte(subject))
	if found := m.find(name); found != nil && found.Stamp == stampNow(found.Paths) && json.Unmarshal(found.Value, &value) == nil {
		return value
	}
	value, made := compute()
	// JSON would change a path that is not UTF-8.
	if encoded, err := json.Marshal(value); err == nil && made != nil && !bytes.Contains(encoded, []byte(`\ufffd`)) {
		m.put(name, made, encoded)
	}
	return value
}

// Note returns what SetNote was last given. It is for what holds its own stamps.
func (m *Memo) Note(subject string) (note []byte) {
	if found := m.find(Of([]byte(subject))); found != nil {
		_ = json.Unmarshal(found.Value, &note)
	}
	return note
}

// SetNote replaces the subject's note.
func (m *Memo) SetNote(subject string, note []byte) {
	encoded, _ := json.Marshal(note)
	m.put(Of([]byte(subject)), &entry{}, encoded)
}

func (m *Memo) put(name string, made *entry, value json.RawMessage) {
	made.Value, made.isUnsaved = value, true
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[string]*entry{}
	}
	m.known[name] = made
}

func (m *Memo) find(name string) *entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[string]*entry{}
	}
	found, known := m.known[name]
	if !known && m.shards.Dir != "" {
		found, _ = record.Read[*entry](m.shards.Path(name))
		m.known[name] = found
	}
	return found
}

// Save stores what is new. It drops its errors, since all of it can be worked out again.
func (m *Memo) Save() {
	m.table.save()
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, each := range m.known {
		if each != nil && each.isUnsaved && m.shards.Dir != "" {
			each.isUnsaved = false
			_ = record.WriteUnsynced(m.shards.Path(name), each)
			m.shards.Trim(name)
		}
	}
}
