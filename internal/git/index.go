package git

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"
)

// An Index is the staging area, with the stat data that Git cached.
type Index struct {
	// Entries are sorted by path. A path in conflict has several.
	Entries []IndexEntry
	// Tree is the tree that a commit would get, if the index has that cached.
	Tree ID
	// Written is when Git wrote the index.
	Written time.Time
}

// An IndexEntry is one tracked path.
type IndexEntry struct {
	Path         string
	ID           RawID
	Stat         CachedStat
	Mode         Mode
	SkipWorktree bool
	// AssumeUnchanged is the flag of `git update-index` by that name.
	AssumeUnchanged bool
	// Unsettled marks a conflict or an intent to add: ID is not the file's blob.
	Unsettled bool
	// InConflict tells the first from the second.
	InConflict bool
}

// CachedStat is a file's stat data when Git last found it to match its blob,
// cut to 32 bits as the index holds it.
type CachedStat struct {
	CtimeSec, CtimeNsec, MtimeSec, MtimeNsec, Inode, Size uint32
}

const (
	flagStage        = 0x3000
	flagExtended     = 0x4000
	flagAssumeValid  = 0x8000
	flagIntentToAdd  = 0x2000 << 16
	flagSkipWorktree = 0x4000 << 16
)

var errAskGit = errors.New("the index is in a form that only Git reads")

// ReadIndex reads the index, taking no lock. It parses the usual forms itself,
// which is several times faster, and has Git convert split and sparse ones.
func (r *Repo) ReadIndex(ctx context.Context) (Index, error) {
	file, err := os.Open(r.IndexPath())
	if errors.Is(err, fs.ErrNotExist) {
		return Index{}, nil
	} else if err != nil {
		return Index{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Index{}, err
	}
	// Git replaces the index and never writes into it, so its size holds.
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return Index{}, err
	}
	data := unsafe.String(unsafe.SliceData(content), len(content)) //nolint:gosec // Nothing writes to content again, and a copy would cost megabytes.
	index, err := parseIndex(data, r.Format.Size())
	if err != nil {
		index, err = r.plainIndex(ctx, data, info.ModTime())
	}
	index.Written = info.ModTime()
	return index, err
}

// IndexPath is where the worktree's index lies.
func (r *Repo) IndexPath() string { return cmp.Or(r.index, filepath.Join(r.Admin.Worktree, "index")) }

// parseIndex follows gitformat-index(5), versions 2 to 4.
func parseIndex(data string, idSize int) (Index, error) {
	const headerSize, statSize = 12, 40
	if len(data) < headerSize+idSize || data[:4] != "DIRC" {
		return Index{}, errAskGit
	}
	version, count := uint32At(data, 4), int(uint32At(data, 8))
	fixedSize := statSize + idSize + 2
	if version < 2 || version > 4 || count > len(data)/fixedSize {
		return Index{}, errAskGit
	}
	index := Index{Entries: make([]IndexEntry, count)}
	rest, previous := data[headerSize:len(data)-idSize], ""
	for i := range index.Entries {
		if len(rest) < fixedSize+2 {
			return Index{}, errAskGit
		}
		flags, nameAt := uint32At(rest, fixedSize-4)&0xffff, fixedSize
		if flags&flagExtended != 0 {
			flags, nameAt = flags|uint32At(rest, fixedSize-2)<<16, fixedSize+2
		}
		path, size := parseIndexPath(rest, nameAt, version, previous)
		if path == "" || size > len(rest) {
			return Index{}, errAskGit
		}
		index.Entries[i] = newIndexEntry(path, RawID(rest[statSize:statSize+idSize]), Mode(uint32At(rest, 24)), flags, CachedStat{
			uint32At(rest, 0), uint32At(rest, 4), uint32At(rest, 8), uint32At(rest, 12), uint32At(rest, 20), uint32At(rest, 36),
		})
		rest, previous = rest[size:], path
	}
	var err error
	index.Tree, err = parseIndexExtensions(rest, idSize)
	return index, err
}

// parseIndexPath returns an entry's path and whole size, or "" if it is damaged.
func parseIndexPath(entry string, nameAt int, version uint32, previous string) (path string, size int) {
	if version < 4 {
		path, _, _ = strings.Cut(entry[nameAt:], "\x00")
		return path, (nameAt + len(path) + 8) &^ 7
	}
	dropped := -1
	for more := true; more; nameAt++ {
		if nameAt >= len(entry) || dropped > len(previous) {
			return "", 0
		}
		dropped = (dropped+1)<<7 | int(entry[nameAt]&0x7f)
		more = entry[nameAt]&0x80 != 0
	}
	if dropped > len(previous) {
		return "", 0
	}
	suffix, _, _ := strings.Cut(entry[nameAt:], "\x00")
	return previous[:len(previous)-dropped] + suffix, nameAt + len(suffix) + 1
}

func parseIndexExtensions(rest string, idSize int) (tree ID, err error) {
	for rest != "" {
		// An extension whose name is in lower case changes what the entries mean.
		if len(rest) < 8 || int(uint32At(rest, 4)) > len(rest)-8 || rest[0] < 'A' || rest[0] > 'Z' {
			return "", errAskGit
		}
		name, body := rest[:4], rest[8:8+uint32At(rest, 4)]
		if counts, ids, _ := strings.Cut(body, "\n"); name == "TREE" && !strings.HasPrefix(counts, "\x00-") && len(ids) >= idSize {
			tree = RawID(ids[:idSize]).ID()
		}
		rest = rest[8+len(body):]
	}
	return tree, nil
}

func uint32At(data string, at int) uint32 { return binary.BigEndian.Uint32([]byte(data[at : at+4])) }

func newIndexEntry(path string, id RawID, mode Mode, flags uint32, stat CachedStat) IndexEntry {
	return IndexEntry{
		Path: path, ID: id, Mode: mode, Stat: stat, AssumeUnchanged: flags&flagAssumeValid != 0,
		SkipWorktree: flags&flagSkipWorktree != 0, Unsettled: flags&(flagStage|flagIntentToAdd) != 0, InConflict: flags&flagStage != 0,
	}
}

// plainIndex has Git write a copy of the index in the usual form, and parses that.
func (r *Repo) plainIndex(ctx context.Context, data string, written time.Time) (Index, error) {
	folder, err := tempFolder("a split or sparse index is read through the temp directory")
	if err != nil {
		return Index{}, err
	}
	defer folder.Remove()
	path := filepath.Join(folder.Path, "index")
	// By the index's own time, Git knows which cached stat data it cannot trust.
	if err := errors.Join(os.WriteFile(path, []byte(data), 0o600), os.Chtimes(path, written, written)); err != nil {
		return Index{}, err
	}
	args := r.quietly(ctx, "-c", "index.sparse=false", "-c", "core.splitIndex=false",
		"update-index", "--no-split-index", "--index-version=4", "--force-write-index")
	if _, err := r.run(ctx, call{args: args, env: []string{"GIT_INDEX_FILE=" + path}}); err != nil {
		return Index{}, err
	}
	plain, err := os.ReadFile(path)
	if err != nil {
		return Index{}, err
	}
	return parseIndex(string(plain), r.Format.Size())
}
