package blobs

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/lock"
)

// usage is at least what the store takes, so that most additions need not count it.
type usage struct {
	Bytes int64 `json:"bytes"`
}

// reserve makes room for a manifest's blobs, and returns those that are missing.
// The manifest and the room come before the blobs, so a trim spares those that
// are on their way, and a killed run leaves none uncounted.
func (s Store) reserve(ctx context.Context, incoming *os.File, encoded []byte, manifest Manifest) ([]File, error) {
	held, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer held.Release()

	s.removeAbandoned()
	missing := s.Missing(manifest.Files)
	path := filepath.Join(s.dir, "usage.json")
	used, unknown := record.Read[usage](path)
	used.Bytes += onDisk(int64(len(encoded))) + blobSet{}.add(missing)
	// If this run is killed or the disk is full, the next finds no count and makes its own.
	if err := record.Remove(path); err != nil {
		return nil, err
	}
	if unknown != nil || used.Bytes > s.limit {
		used.Bytes = s.trim(encoded, manifest)
	}
	if err := s.addManifest(incoming, encoded); err != nil {
		return nil, err
	}
	return missing, record.WriteUnsynced(path, used)
}

// Shrink brings the store within its limit, which may have been lowered since it last grew.
func (s Store) Shrink(ctx context.Context) error {
	path := filepath.Join(s.dir, "usage.json")
	if used, err := record.Read[usage](path); err == nil && used.Bytes <= s.limit {
		return nil
	}
	if !paths.IsDir(filepath.Join(s.dir, blobsDir)) {
		return nil
	}
	held, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	return record.WriteUnsynced(path, usage{s.trim(nil, Manifest{})})
}

// Limit is the most bytes that the store takes.
func (s Store) Limit() int64 { return s.limit }

// removeOrphans clears up blobs that arrived after another run trimmed their manifest.
func (s Store) removeOrphans(ctx context.Context, manifest Digest) {
	if _, err := os.Lstat(s.path(manifestsDir, manifest)); err == nil {
		return
	}
	if held, err := s.lock(ctx); err == nil {
		defer held.Release()
		s.trim(nil, Manifest{})
	}
}

func (s Store) lock(ctx context.Context) (*lock.Lock, error) {
	// A trim takes moments. A run that was suspended in one must not hold up the others.
	const longestWait = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return lock.Wait(ctx, "", filepath.Join(s.dir, "trim.lock"))
}

// trim keeps the newcomer and the most recently used manifests that fit, with
// their blobs. It returns the room that they take.
func (s Store) trim(encoded []byte, newcomer Manifest) (used int64) {
	// Counting this many is slow, so room is left for the additions to come.
	const manyBlobs = 10_000
	kept, own := blobSet{}, DigestOf(encoded)
	used = onDisk(int64(len(encoded))) + kept.add(newcomer.Files)
	isFull := false
	for _, info := range s.manifestsByUse() {
		d, limit := Digest(info.Name()), s.limit
		if d == own {
			continue
		}
		if len(kept) > manyBlobs {
			limit -= limit / 10
		}
		if !isFull {
			manifest, err := s.Manifest(d)
			size := onDisk(info.Size()) + kept.sizeOfOthers(manifest.Files)
			if isFull = used+size > limit; !isFull && err == nil {
				used += size
				kept.add(manifest.Files)
				continue
			}
		}
		_ = os.Remove(s.path(manifestsDir, d))
	}
	for entry := range s.list(blobsDir) {
		if d := Digest(entry.Name()); !kept[shorten(d)] {
			_ = os.Remove(s.path(blobsDir, d))
		}
	}
	return used
}

// manifestsByUse has the most recent first.
func (s Store) manifestsByUse() (manifests []fs.FileInfo) {
	for entry := range s.list(manifestsDir) {
		if info, err := entry.Info(); err == nil {
			manifests = append(manifests, info)
		}
	}
	slices.SortFunc(manifests, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return manifests
}

// removeAbandoned clears up after killed runs. A copy that is under way keeps its file's time fresh.
func (s Store) removeAbandoned() {
	for entry := range s.list(incomingDir) {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(filepath.Join(s.dir, incomingDir, entry.Name()))
		}
	}
}

// list reads a folder of any size in bounded memory.
func (s Store) list(folder string) iter.Seq[fs.DirEntry] {
	return func(yield func(fs.DirEntry) bool) {
		dir, err := os.Open(filepath.Join(s.dir, folder))
		if err != nil {
			return
		}
		defer dir.Close()
		for err == nil {
			var entries []fs.DirEntry
			entries, err = dir.ReadDir(1024)
			for _, entry := range entries {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// A blobSet holds digests by their first 64 bits, since a store can have half a million.
type blobSet map[uint64]bool

func shorten(d Digest) uint64 {
	short, _ := strconv.ParseUint(string(d[:min(len(d), 16)]), 16, 64)
	return short
}

// add returns the room that the new members take.
func (set blobSet) add(files []File) (size int64) {
	for _, file := range files {
		if short := shorten(file.Digest); file.Digest != "" && !set[short] {
			set[short], size = true, size+onDisk(file.Size)
		}
	}
	return size
}

func (set blobSet) sizeOfOthers(files []File) int64 {
	return blobSet{}.add(slices.DeleteFunc(slices.Clone(files), func(file File) bool { return set[shorten(file.Digest)] }))
}

// onDisk rounds a size up to whole blocks.
func onDisk(size int64) int64 {
	const block = 4096
	return (size + block - 1) / block * block
}
