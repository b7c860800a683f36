package outputs

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A journal tells the next run which files a job was writing when the gate was killed.
// Its first byte says how to read the names in it, and its time says until when the job lived.
type journal struct {
	path string
	mu   sync.Mutex
	file *os.File
	stop func()
}

// The kinds of journal.
const (
	namesWritten    = '+'
	namesThereFirst = '-'
)

// usersMark stands before the name of a file that was the user's as the job came to change it.
const usersMark = "/"

const (
	journals = "journals"
	// heartbeat is how often a journal's time is renewed. A job ends within a few of those of a kill.
	heartbeat = 200 * time.Millisecond
)

func (s *Set) journalPath() string {
	return filepath.Join(s.record.dir, journals, digests.Of([]byte(s.Job)))
}

func (j *journal) add(kind byte, names ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var entry []byte
	if j.stop == nil {
		j.open()
		entry = []byte{kind}
	}
	for _, name := range names {
		entry = append(append(entry, name...), 0)
	}
	_, err := j.file.Write(entry)
	debuglog.Ignore(err, "write a journal")
}

func (j *journal) open() {
	debuglog.Ignore(adminstate.MakeFolder(filepath.Dir(j.path)), "make the folder of journals")
	// If this fails, so does each write.
	var err error
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, adminstate.FileMode(j.path))
	debuglog.Ignore(err, "begin the journal of a job's writes")
	ctx, stop := context.WithCancel(context.Background())
	j.stop = stop
	go func() {
		for ticks := time.Tick(heartbeat); ctx.Err() == nil; <-ticks {
			_ = unix.Utimes(j.path, nil)
		}
	}()
}

func (j *journal) close() {
	if j.stop != nil {
		j.stop()
		_ = j.file.Close()
		_ = os.Remove(j.path)
	}
}

// HasJournals reports whether a run was killed while a job wrote files.
func (r *Record) HasJournals() bool {
	entries, _ := os.ReadDir(filepath.Join(r.dir, journals))
	return len(entries) > 0
}

// Recover claims what the job wrote in a run that was killed. The caller holds the worktree's gate lock.
func (s *Set) Recover() {
	content, err := os.ReadFile(s.journalPath())
	if err != nil || len(content) == 0 {
		return
	}
	names := strings.FieldsFunc(string(content[1:]), func(r rune) bool { return r == 0 })
	if content[0] == namesThereFirst {
		names = s.declaredBut(names)
	}
	// What was written after the job had died is somebody's edit.
	died, ignorer := digests.Lstat(s.journalPath()).Mtime+int64(3*heartbeat), s.NewIgnorer()
	mayHaveMoved := func(marked string) bool {
		name, isUsers := strings.CutPrefix(marked, usersMark)
		isOrdinary := isUsers && s.files.Classes.Of(name, false) == wellknown.Ordinary
		return isOrdinary && ignorer.Ignores(name, false)
	}
	if slices.ContainsFunc(names, mayHaveMoved) {
		names = nil // Any of them may hold all that is left of that file.
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		if strings.HasPrefix(name, usersMark) {
			return true
		}
		stamp := s.files.Stamp(name)
		isEdited := stamp.Ctime > died && !stamp.IsDir()
		return isEdited || !ignorer.Ignores(name, stamp.IsDir())
	})
	s.record.Claim(s.Job, s.files.Facts(names))
	debuglog.Ignore(os.Remove(s.journalPath()), "remove a journal")
}

func (s *Set) declaredBut(others []string) (names []string) {
	onDisk, _ := s.find()
	slices.Sort(others)
	for _, e := range onDisk.ignored {
		if _, isOther := slices.BinarySearch(others, e.path); !isOther {
			names = append(names, e.path)
		}
	}
	return names
}
