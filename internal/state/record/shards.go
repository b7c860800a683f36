package record

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Shards is a folder of records that can be made again. They are named by
// hexadecimal digests, and spread over 256 folders that are each kept small.
type Shards struct {
	Dir      string
	PerShard int
	// Lifetime is counted from a file's modification time.
	Lifetime time.Duration
}

// Path is where the record of that name lies.
func (s Shards) Path(name string) string { return filepath.Join(s.Dir, name[:2], name[2:]) }

// Trim removes the expired and the oldest records from the shard that name falls in.
func (s Shards) Trim(name string) {
	shard := filepath.Dir(s.Path(name))
	entries, _ := os.ReadDir(shard)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if i >= s.PerShard || time.Since(file.ModTime()) > s.Lifetime {
			_ = os.Remove(filepath.Join(shard, file.Name()))
		}
	}
}
