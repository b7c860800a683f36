package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
)

// identify gives each file its ID, by the cheapest way that is sure.
func (s *scanner) identify(ctx context.Context) error {
	var unknown []int
	for i := range s.files {
		switch file := &s.files[i]; {
		case file.Mode == 0:
			file.Path, file.Indexed = s.entryOf(i).Path, true
		case file.ID != "":
		case s.isUnread(file):
			file.ID = s.unreadID(file)
		case !s.reuseEarlierID(file):
			unknown = append(unknown, i)
		}
	}
	convertible := make([]bool, len(unknown))
	err := parallel.Each(len(unknown), parallel.CoreCount(), func(i int) error {
		file, entry := &s.files[unknown[i]], s.entryOf(unknown[i])
		if file.Mode == git.ModeSubmodule {
			return s.identifyDirectory(ctx, file, entry)
		}
		readable := s.hashAsItIs(file)
		convertible[i] = readable && file.Mode.IsFile() && (entry == nil || entry.ID != file.ID)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	var converted []*File
	for i, slot := range unknown {
		if convertible[i] {
			converted = append(converted, &s.files[slot])
		}
	}
	return s.askGit(ctx, converted)
}

// isUnread reports whether an untracked file is to get an ID that is no blob's.
// Git would map a large one into memory whole.
func (s *scanner) isUnread(file *File) bool {
	const large = 4 << 20
	return !file.Indexed && file.Mode.IsFile() && (s.options.NamesOnly || file.stamp.size > large)
}

func (s *scanner) unreadID(file *File) git.RawID {
	if s.options.Digests != nil && !s.options.NamesOnly {
		return git.RawID(s.options.Digests.File(filepath.Join(s.repo.Root, file.Path)))
	}
	return git.RawID(fmt.Sprint("unread", file.stamp))
}

// indexFacts tell which files need no hashing.
type indexFacts struct {
	entries   []git.IndexEntry
	written   int64
	emptyBlob git.RawID
}

// seenAs is the file of an entry, with its ID if it is surely as Git saw it when it hashed it.
func (x *indexFacts) seenAs(at int, mode git.Mode, seen stamp) File {
	entry := &x.entries[at]
	file := File{Path: entry.Path, Mode: mode, Indexed: true, stamp: seen}
	if entry.Unsettled || mode == 0 || mode == git.ModeSubmodule || entry.Stat != seen.asCached() {
		return file
	}
	// An edit in the tick in which Git wrote the index keeps its stamp. Git marks
	// such entries later by zeroing their size.
	predatesIndex := max(seen.ctime, seen.mtime) < x.written
	if isMarkedRacy := seen.size == 0 && entry.ID != x.emptyBlob; predatesIndex && !isMarkedRacy {
		file.ID = entry.ID
	}
	return file
}

// reuseEarlierID takes the ID from the earlier snapshot, if the file is untouched.
func (s *scanner) reuseEarlierID(file *File) bool {
	was, found := s.earlier.Find(file.Path)
	if !found || was.stamp != file.stamp || file.Mode == git.ModeSubmodule || s.earlier.isRacy(was.stamp) {
		return false
	}
	file.ID = was.ID
	return true
}

// askGit applies line-end conversion and filters, which only Git knows of.
func (s *scanner) askGit(ctx context.Context, files []*File) error {
	for {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = file.Path
		}
		ids, err := s.repo.HashFiles(ctx, paths)
		for i, id := range ids {
			files[i].ID = id.Raw()
		}
		if err == nil {
			return nil
		}
		// One file that vanished meanwhile fails them all.
		files = slices.DeleteFunc(files, func(file *File) bool { return stampAt(filepath.Join(s.repo.Root, file.Path)) == stamp{} })
		if len(files) == len(paths) {
			return err
		}
	}
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// hashAsItIs sets the ID of the file's very bytes. A file that cannot be read
// gets one that matches no content, and changes with its stamp.
func (s *scanner) hashAsItIs(file *File) (readable bool) {
	id, readable := s.blobOf(file)
	if !readable {
		id = git.RawID(fmt.Sprint("unreadable", file.stamp))
	}
	file.ID = id
	return readable
}

func (s *scanner) blobOf(file *File) (id git.RawID, readable bool) {
	path := filepath.Join(s.repo.Root, file.Path)
	if file.Mode == git.ModeSymlink {
		target, err := os.Readlink(path)
		blob := s.repo.Format.NewBlobHash(int64(len(target)))
		_, _ = io.WriteString(blob, target)
		return git.RawID(blob.Sum(nil)), err == nil
	}
	handle, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return "", false
	}
	defer handle.Close()
	buffer, _ := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	blob := s.repo.Format.NewBlobHash(file.stamp.size)
	size, err := io.CopyBuffer(blob, io.LimitReader(handle, file.stamp.size+1), buffer[:])
	return git.RawID(blob.Sum(nil)), err == nil && size == file.stamp.size
}

// identifyDirectory scans a submodule or a nested repository, and folds
// what it finds into one ID and one stamp.
func (s *scanner) identifyDirectory(ctx context.Context, file *File, entry *git.IndexEntry) error {
	dir := filepath.Join(s.repo.Root, file.Path)
	var repo *git.Repo
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		repo, _ = git.Open(ctx, dir)
	}
	if repo == nil || repo.Root != dir {
		replacesFile := entry != nil && entry.Mode != git.ModeSubmodule
		if replacesFile || isEmptyDir(dir) {
			file.Mode, file.stamp = 0, stamp{}
		} else {
			// Git does not list what lies here, so it can never be said to be unchanged.
			file.ID = git.RawID(fmt.Sprint("unlisted", s.takenAt.UnixNano()))
		}
		return ctx.Err()
	}
	inner, err := ScanWith(ctx, repo, Options{NamesOnly: s.options.NamesOnly, Digests: s.options.Digests})
	if err != nil {
		return err
	}
	s.addingIgnored.Lock()
	for _, path := range inner.Ignored {
		s.Ignored = append(s.Ignored, file.Path+"/"+path)
	}
	s.addingIgnored.Unlock()
	content := sha256.New()
	isAtRecordedCommit := entry != nil && entry.ID == inner.Head.Commit.Raw()
	file.stamp, file.isPartial = stamp{ctime: inner.newest}, isAtRecordedCommit && inner.IsClean()
	for i := range inner.Files {
		each := &inner.Files[i]
		file.stamp.inode = file.stamp.inode*31 + each.stamp.inode
		file.stamp.mtime = file.stamp.mtime*31 + each.stamp.ctime
		content.Write(each.AppendTo(nil))
	}
	if inner.IsExact() {
		file.ID = inner.Head.Commit.Raw()
	} else {
		file.ID = git.RawID(content.Sum(nil))
	}
	return nil
}

// AppendTo adds all that a job can tell of the file, without asking Git, to a digest's input.
func (f *File) AppendTo(input []byte) []byte {
	pointer := byte(0)
	if f.isPointer {
		pointer = 1
	}
	input = append(input, f.Path...)
	//nolint:gosec // These bytes tell the modes apart, and an ID is short.
	input = append(input, 0, byte(f.Mode>>12), byte(f.Mode), pointer, byte(len(f.ID)))
	return append(input, f.ID...)
}
