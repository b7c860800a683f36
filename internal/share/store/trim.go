package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// abandonedAfter is when a file that is still not whole is taken for that of a writer who was killed.
const abandonedAfter = time.Hour

// A storedFile is one that a Put made.
type storedFile struct {
	path string
	size int64
	used time.Time
}

// Trim evicts the files that were used longest ago. Each writer trims after its own
// writes, so the limit holds once the last has ended.
func (f *folder) Trim(ctx context.Context) error {
	if f.written.Swap(0) == 0 {
		return nil
	}
	ctx, transfer := f.watch.Begin(ctx)
	defer transfer.End()
	return abandonable(ctx, func() error {
		root, err := os.OpenRoot(f.path)
		if err != nil {
			return absentIfMissing(err)
		}
		defer root.Close()
		return evict(root, listStored(root, transfer.Answered), f.limit, transfer.Answered)
	})
}

// listStored goes by the whole path, so that nothing else in the folder is ever removed.
func listStored(root *os.Root, moved func()) (files []storedFile) {
	isOurs := regexp.MustCompile(`^(ac|cas)/[0-9a-f]{2}/[0-9a-f]{64}(` + regexp.QuoteMeta(partialMark) + `[A-Z2-7]+)?$`)
	visit := func(path string, entry fs.DirEntry, err error) error {
		moved()
		if err != nil || !isOurs.MatchString(path) {
			return nil //nolint:nilerr // Another writer may have removed it.
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, storedFile{path, info.Size(), info.ModTime()})
		}
		return nil
	}
	for _, kind := range []string{"ac", "cas"} {
		_ = fs.WalkDir(root.FS(), kind, visit)
	}
	return files
}

func evict(root *os.Root, files []storedFile, limit int64, moved func()) error {
	slices.SortFunc(files, func(a, b storedFile) int { return b.used.Compare(a.used) })
	var total int64
	var failure error
	for _, file := range files {
		if strings.Contains(file.path, partialMark) {
			if time.Since(file.used) < abandonedAfter {
				continue
			}
		} else if total += file.size; total <= limit {
			continue
		}
		moved()
		if err := root.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("it cannot be kept within share.store_limit: %w", err)
		}
	}
	return failure
}
