package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A HeadLog is the latest entries of HEAD's reflog, newest first. Every switch,
// commit and reset in a worktree adds one.
type HeadLog []string

// ReadHeadLog returns nothing where Git keeps no reflog.
func (r *Repo) ReadHeadLog(ctx context.Context) HeadLog {
	const tailBytes = 16 << 10
	if r.hasReftable() {
		entries, _ := r.readRecords(ctx, "log", "-z", "--walk-reflogs", "--max-count=100", "--no-show-signature",
			"--date=raw", "--format=%H %gd %gs", "HEAD", "--")
		return entries
	}
	file, err := os.Open(filepath.Join(r.Admin.Worktree, "logs", "HEAD"))
	if err != nil {
		return nil
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(size-tailBytes, 0), tailBytes))
	var entries HeadLog
	for line := range strings.Lines(string(tail)) {
		// `git gc` writes an entry with no message back with a tab at its end.
		entries = append(entries, strings.TrimSpace(line))
	}
	slices.Reverse(entries)
	return entries
}

// GrewSince reports whether the newest entry was added after earlier was read.
// The log's size cannot tell, since `git gc` rewrites it and drops entries.
func (l HeadLog) GrewSince(earlier HeadLog) bool {
	return len(l) > 0 && l.count(l[0]) > earlier.count(l[0])
}

// count is more than one where the same move was repeated within a second.
func (l HeadLog) count(entry string) (n int) {
	for _, each := range l {
		if each == entry {
			n++
		}
	}
	return n
}
