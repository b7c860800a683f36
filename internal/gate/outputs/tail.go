package outputs

import (
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// A tail is what is noted of a file before the job runs, to tell afterwards
// whether the job wrote it anew or only added to it.
type tail struct {
	// digest is that of its last bytes, and empty if they could not be read.
	digest blobs.Digest
	// isDatabase says that it is SQLite's, which is changed in place.
	isDatabase bool
}

// NoteTails reads what Begin would have to. Call it before opens are watched, or they would pass for the job's.
func (s *Set) NoteTails() {
	onDisk, _ := s.find()
	listed := indexOf(s.readMade().Files)
	for _, e := range onDisk.ignored {
		if _, isKnown, _ := s.identify(e, listed[e.path]...); !isKnown {
			s.noteTail(e)
		}
	}
}

func (s *Set) noteTail(e entry) {
	if _, isNoted := s.tails[e]; !isNoted && e.stamp.IsFile() && e.stamp.Size > 0 {
		s.tails[e] = s.readTail(e.path, e.stamp.Size)
	}
}

// readTail takes the file to end at size.
func (s *Set) readTail(path string, size int64) (t tail) {
	file, err := blobs.OpenFile(s.absolute(path))
	if err != nil {
		return t
	}
	defer file.Close()
	const sqlite = "SQLite format 3\x00"
	first, last := make([]byte, len(sqlite)), make([]byte, min(size, 4096))
	if _, err := file.ReadAt(last, size-int64(len(last))); err == nil {
		t.digest = blobs.DigestOf(last)
	}
	_, _ = file.ReadAt(first, 0)
	t.isDatabase = string(first) == sqlite
	return t
}

// wasAddedTo reports whether a file that the job wrote still holds what it did before.
// A build that only looks so loses one replay: its next run adds nothing.
func (s *Set) wasAddedTo(before, after entry) bool {
	old, isNoted := s.tails[before]
	if !isNoted || !after.stamp.IsFile() {
		return false
	}
	hasGrown := after.stamp.Size > before.stamp.Size
	return old.isDatabase || hasGrown && (old.digest == "" || old.digest == s.readTail(after.path, before.stamp.Size).digest)
}
