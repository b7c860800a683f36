package digests

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Of is a digest that is long enough for a part of a key.
func Of(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Unknown is a digest that equals no other, for what cannot be told.
func Unknown() string { return "unknown " + rand.Text() }

// File digests a file's bytes and execute bit, through symlinks. It is "" for
// anything but a regular file.
func (m *Memo) File(path string) string {
	// A file this small is read as fast as its memory would be.
	const small = 32 << 10
	switch stamp := Stat(path); {
	case !stamp.IsFile():
		return ""
	case stamp.Size <= small:
		return hashFile(path, stamp)
	default:
		return Remember(m, "file "+path, []Stamp{stamp}, func() string { return hashFile(path, stamp) })
	}
}

func hashFile(path string, stamp Stamp) string {
	sum := sha256.New()
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer file.Close()
		// Some files of the kernel's go on for ever, whatever size they give.
		_, err = io.Copy(sum, io.LimitReader(file, stamp.Size))
	}
	if err != nil {
		return "unreadable " + combine([]Stamp{stamp})
	}
	return Of(strconv.AppendBool(sum.Sum(nil), stamp.IsExecutable()))
}

// Files digests the names and contents of files, given by their paths from dir.
// subject tells this list from others in the same folder.
func (m *Memo) Files(subject, dir string, paths []string) string {
	stamps := make([]Stamp, len(paths), len(paths)+1)
	for i, path := range paths {
		stamps[i] = Stat(filepath.Join(dir, path))
	}
	// A renamed folder leaves the stamps of its files as they were.
	stamps = append(stamps, StampOf([]byte(strings.Join(paths, "\x00"))))
	return Remember(m, subject+" in "+dir, stamps, func() string {
		var facts []byte
		for _, path := range paths {
			facts = fmt.Appendf(facts, "%q %s\n", path, m.File(filepath.Join(dir, path)))
		}
		return Of(facts)
	})
}

// MaxFolderFiles is the most that Folder reads.
const MaxFolderFiles = 200_000

// Folder digests all that lies below dir, but for what skip names. Past
// MaxFolderFiles, the digest is Unknown.
func (m *Memo) Folder(dir string, skip func(path string, isDir bool) bool) string {
	var paths []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case len(paths) > MaxFolderFiles:
			return fs.SkipAll
		case err != nil:
			return fs.SkipDir // What cannot be listed, no job can list either.
		case path == ".":
		case !skip(path, entry.IsDir()):
			if !entry.IsDir() {
				paths = append(paths, path)
			}
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	if len(paths) > MaxFolderFiles {
		return Unknown()
	}
	return m.Files("folder", dir, paths)
}
