// Package logbook keeps one line of metadata for each run: never code or output.
package logbook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/lock"
)

// The book is two volumes. When the current one is full, it replaces the other.
const (
	volumeBytes = 1 << 20
	current     = "current.jsonl"
	previous    = "previous.jsonl"
)

// KeyLength is enough to tell the runs of a job on the same facts from the others.
const KeyLength = 12

// A Run is one command.
type Run struct {
	At       time.Time     `json:"at"`
	Verb     string        `json:"verb"`
	Branch   string        `json:"branch,omitempty"`
	Commit   string        `json:"commit,omitempty"`
	Error    result.Code   `json:"error,omitempty"`
	Duration result.Millis `json:"duration_ms"`
	// Saved is the time that replays, or a current receipt, saved.
	Saved result.Millis `json:"saved_ms,omitempty"`
	Jobs  []Job         `json:"jobs,omitempty"`
}

// A Job is one step of a run.
type Job struct {
	Name     string         `json:"name"`
	Outcome  result.Outcome `json:"outcome"`
	Duration result.Millis  `json:"duration_ms,omitempty"`
	// Key is equal for runs on the same facts. It is empty if they changed under the job.
	Key string `json:"key,omitempty"`
	// Value is what a standard measured.
	Value *float64 `json:"value,omitempty"`
	// Retries is how often it was run again, and FailedTests what failed in any attempt.
	Retries     int    `json:"retries,omitempty"`
	FailedTests []Test `json:"failed_tests,omitempty"`
}

// Append adds a run. It gives up sooner than keep a command waiting.
func Append(ctx context.Context, admin adminstate.Dirs, run Run) error {
	line, err := record.Encode(run)
	if err != nil {
		return err
	}
	dir := admin.Path(adminstate.Logbook)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	held, err := lock.Wait(ctx, "", filepath.Join(dir, "append.lock"))
	if err != nil {
		return err
	}
	defer held.Release()
	path := filepath.Join(dir, current)
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(line)) > volumeBytes {
		if err := os.Rename(path, filepath.Join(dir, previous)); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	adminstate.SetFileMode(path)
	if endsMidLine(file) {
		line = append([]byte("\n"), line...)
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// endsMidLine spots a write that was cut short, which must not spoil the next.
func endsMidLine(file *os.File) bool {
	var last [1]byte
	size, _ := file.Seek(0, io.SeekEnd)
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// Read returns the runs, oldest first, without the lines it cannot use.
func Read(admin adminstate.Dirs) ([]Run, error) {
	var runs []Run
	for _, volume := range []string{previous, current} {
		file, err := os.Open(filepath.Join(admin.Path(adminstate.Logbook), volume))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(io.LimitReader(file, 2*volumeBytes))
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		for line := range bytes.Lines(content) {
			if run, err := record.Decode[Run](line); err == nil {
				runs = append(runs, run)
			}
		}
	}
	return runs, nil
}
