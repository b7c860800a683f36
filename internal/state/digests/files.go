package digests

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Of is a digest that is long enough for the state of a fact.
func Of(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Unknown is a digest that equals no other, for what cannot be told.
func Unknown() string { return "unknown " + rand.Text() }

// File digests a file's bytes and execute bit, through symlinks. It is "" for
// anything but a regular file.
func (m *Memo) File(path string) string {
	stamp := Stat(path)
	if !stamp.IsFile() {
		return ""
	}
	return m.Content(path, stamp, "")
}

// Content is File for a regular file whose stamp is at hand. In a small file, the
// path root counts as a blank, since installers write their folder into launchers.
func (m *Memo) Content(path string, stamp Stamp, root string) string {
	sum := m.Sum(contentSubject(path, root), stamp, func() Sum { return hashFile(path, stamp, root) })
	return Spell(sum, stamp.IsExecutable())
}

// NoteContent spares Content the reading of a file that the caller has just written.
func (m *Memo) NoteContent(path string, stamp Stamp, root string, sum Sum) {
	m.table.put(keyOf(contentSubject(path, root), stamp), sum)
}

// RecallContent returns what Content gave for a stamp that the file may no longer have.
func (m *Memo) RecallContent(path string, stamp Stamp, root string) (digest string, found bool) {
	sum, found := m.Recall(contentSubject(path, root), stamp)
	return Spell(sum, stamp.IsExecutable()), found
}

func contentSubject(path, root string) string { return path + "\x00" + root }

// Spell is the digest of a file whose SHA-256 begins with sum.
func Spell(sum Sum, isExecutable bool) string {
	if isExecutable {
		return hex.EncodeToString(sum[:]) + "x"
	}
	return hex.EncodeToString(sum[:])
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func hashFile(path string, stamp Stamp, root string) Sum {
	unreadable := SumOf(stamp.AppendTo([]byte("unreadable")))
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unreadable
	}
	defer file.Close()
	buffer, _ := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	if root != "" && stamp.Size <= int64(len(buffer)) {
		content := buffer[:stamp.Size]
		if _, err := io.ReadFull(file, content); err != nil {
			return unreadable
		}
		return SumOf(WithoutRoot(content, root))
	}
	sum := sha256.New()
	// Some files of the kernel's go on for ever, whatever size they give.
	if _, err := io.CopyBuffer(sum, io.LimitReader(file, stamp.Size), buffer[:]); err != nil {
		return unreadable
	}
	return Sum(sum.Sum(nil))
}

// WithoutRoot blanks a worktree's path in some text.
func WithoutRoot(content []byte, root string) []byte {
	if root == "" || !bytes.Contains(content, []byte(root)) {
		return content
	}
	return bytes.ReplaceAll(content, []byte(root), []byte("\x00root\x00"))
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
