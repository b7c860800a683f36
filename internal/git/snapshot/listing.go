package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// listings remember what folders held. No name comes, goes or changes without
// giving its folder a new ctime. So a folder that has the stamp of an earlier
// listing, in which it held just what the index has for it, need not be read again.
type listings struct {
	// device is the worktree's, whose file system is known to keep that rule.
	device  uint64
	takenAt time.Time
	// earlier and found are digests of a stamp and names. earlier is sorted.
	earlier []uint64

	mu    sync.Mutex
	found []uint64
}

// newListings returns nil where folders' stamps cannot be trusted.
func newListings(root string, takenAt time.Time, earlier []uint64) *listings {
	var stat unix.Stat_t
	if unix.Stat(root, &stat) != nil || !stampsFolders(root) {
		return nil
	}
	return &listings{device: deviceOf(&stat), takenAt: takenAt, earlier: earlier}
}

//nolint:unconvert // It is narrower on macOS.
func deviceOf(stat *unix.Stat_t) uint64 { return uint64(stat.Dev) }

func (l *listings) add(digest uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found = append(l.found, digest)
}

// A nameBuffer is the memory that one folder's names take, which the next can use again.
type nameBuffer struct {
	bytes [16 << 10]byte
	names []string
}

var nameBuffers = sync.Pool{New: func() any { return new(nameBuffer) }}

// namesIn returns what a folder holds.
func (w *walker) namesIn(dir *folder, buffer *nameBuffer) ([]string, error) {
	l, seen := w.listings, stampOf(&dir.stat)
	if l == nil || deviceOf(&dir.stat) != l.device || dir.first == dir.end || seen.mayFollow(l.takenAt) {
		return buffer.read(dir.fd)
	}
	expected := buffer.digest(seen, w.indexedNames(dir, buffer))
	if _, isKnown := slices.BinarySearch(l.earlier, expected); isKnown {
		l.add(expected)
		return buffer.names, nil
	}
	names, err := buffer.read(dir.fd)
	if err == nil && buffer.digest(seen, names) == expected {
		l.add(expected)
	}
	return names, err
}

// indexedNames are those of the files and folders that the index has in dir.
func (w *walker) indexedNames(dir *folder, buffer *nameBuffer) []string {
	buffer.names = buffer.names[:0]
	for at := dir.first; at < dir.end; {
		name, _, isFolder := strings.Cut(w.entries[at].Path[len(dir.prefix):], "/")
		buffer.names = append(buffer.names, name)
		if at++; isFolder {
			at, _ = w.find(dir, name+afterSlash)
		}
	}
	return buffer.names
}

// digest sorts the names.
func (b *nameBuffer) digest(seen stamp, names []string) uint64 {
	input := binary.AppendUvarint(b.bytes[:0], seen.inode)
	input = binary.AppendVarint(binary.AppendVarint(input, seen.ctime), seen.mtime)
	slices.Sort(names)
	for _, name := range names {
		input = append(append(input, name...), 0)
	}
	sum := sha256.Sum256(input)
	return binary.BigEndian.Uint64(sum[:])
}

func (b *nameBuffer) read(fd int) ([]string, error) {
	for b.names = b.names[:0]; ; {
		filled, err := unix.ReadDirent(fd, b.bytes[:])
		switch {
		case errors.Is(err, unix.EINTR):
		case isGone(err):
			return nil, nil
		case err != nil || filled == 0:
			return b.names, err
		default:
			_, _, b.names = unix.ParseDirent(b.bytes[:filled], -1, b.names)
		}
	}
}

// earlierListings are those of the scan before, or else of an earlier run.
func (s *scanner) earlierListings() []uint64 {
	if s.earlier.listings != nil || s.options.Digests == nil {
		return s.earlier.listings
	}
	stored := s.options.Digests.Note("listings of " + s.repo.Root)
	digests := make([]uint64, len(stored)/8)
	_, _ = binary.Decode(stored, binary.BigEndian, digests)
	return digests
}

func (s *scanner) keepListings(l *listings) {
	if l == nil {
		return
	}
	slices.Sort(l.found)
	s.listings = l.found
	const worthStoring = 100
	if s.options.Digests != nil && s.options.Focus == nil && len(l.found) >= worthStoring && !slices.Equal(l.found, l.earlier) {
		encoded, _ := binary.Append(nil, binary.BigEndian, l.found)
		s.options.Digests.SetNote("listings of "+s.repo.Root, encoded)
	}
}
